kernel void sharpen(global const float *src, global float *dst, int width, int height)
{
    const int x = get_global_id(0), y = get_global_id(1), i = y * width + x;
    if (x == 0 || x == width - 1) return;
    dst[i] = src[i] + (src[i] - 0.5f * (src[i - 1] + src[i + 1]));
}
