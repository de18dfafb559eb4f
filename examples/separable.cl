// A Gaussian blur in two passes of one kernel, with floats between them. To find its best work-groups:
//     clview check examples/separable.cl photo.jpg --tune
//
// @param sigma 0.3..20 log pixels = 3: The standard deviation, in pixels.
// @reach ceil(3 * sigma)
// @buffer blurred_rows width*height
// @pass blur dst=blurred_rows across=1
// @pass blur src=blurred_rows across=0

kernel void blur(global const float4 *src, global float4 *dst, int width, int height, float sigma, int across)
{
    const int x = get_global_id(0), y = get_global_id(1), radius = ceil(3.0f * sigma);
    float4 sum = 0.0f;
    float total = 0.0f;
    for (int n = -radius; n <= radius; n++) {
        const float weight = exp(-0.5f * n * n / (sigma * sigma));
        sum += weight * src[across ? y * width + clamp(x + n, 0, width - 1) : clamp(y + n, 0, height - 1) * width + x];
        total += weight;
    }
    dst[y * width + x] = sum / total;
}
