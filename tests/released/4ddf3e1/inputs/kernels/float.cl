kernel void f(global const float *src, global float *dst, int width, int height)
{
    const int x = get_global_id(0), y = get_global_id(1);
    dst[y * width + x] = 1.0f - src[y * width + width - 1 - x];
}
