kernel void f(global const uchar *src, global uchar *dst, int width, int height)
{
    const int y = get_global_id(0), x = get_global_id(1);
    dst[y * width + x] = src[y * width + width - 1 - x];
}
