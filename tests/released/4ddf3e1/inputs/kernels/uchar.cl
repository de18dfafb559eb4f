kernel void f(global const uchar *src, global uchar *dst, int width, int height)
{
    const int x = get_global_id(0), y = get_global_id(1);
    dst[y * width + x] = 255 - src[y * width + width - 1 - x];
}
