// Smooths a picture but not its edges, by an iteration:  clview photo.jpg --filter examples/diffuse.cl
//
// Each repeat takes the last one's result for its source, in floats.
//
// @param steps 1..200 = 20: How many times the pass is run.
// @param edge 0.005..0.3 log = 0.04: Little flows across a larger difference than this. White is 1.
// @pass diffuse repeat=steps

float4 flow(float4 difference, float edge)
{
    return 0.2f * difference / (1.0f + dot(difference, difference) / (edge * edge));
}

kernel void diffuse(global const float4 *src, global float4 *dst, int width, int height, float edge)
{
    const int x = get_global_id(0), y = get_global_id(1), i = y * width + x;
    const float4 here = src[i];
    dst[i] = here + flow(src[i - (x > 0)] - here, edge) + flow(src[i + (x < width - 1)] - here, edge)
           + flow(src[y > 0 ? i - width : i] - here, edge) + flow(src[y < height - 1 ? i + width : i] - here, edge);
}
