// A relief, lit from the top left. A buffer kernel:  clview photo.jpg --filter examples/emboss.cl
//
// @param depth 0..8 = 2: How deep the relief looks.
// @reach 1

kernel void emboss(global const float *src, global float *dst, int width, int height, float depth)
{
    const int x = get_global_id(0), y = get_global_id(1);
    const float before = src[max(y - 1, 0) * width + max(x - 1, 0)];
    const float after = src[min(y + 1, height - 1) * width + min(x + 1, width - 1)];
    dst[y * width + x] = 0.5f + depth * (after - before);
}
