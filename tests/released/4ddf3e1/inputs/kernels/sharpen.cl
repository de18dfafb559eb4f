// Sharpens along the rows.
//
// @param amount 0..5 = 1: How much is added.
// @reach 1
kernel void sharpen(global const float *src, global float *dst, int width, int height, float amount)
{
    const int x = get_global_id(0), y = get_global_id(1), row = y * width;
    const float mean = 0.5f * (src[row + max(x - 1, 0)] + src[row + min(x + 1, width - 1)]);
    dst[row + x] = src[row + x] + amount * (src[row + x] - mean);
}
