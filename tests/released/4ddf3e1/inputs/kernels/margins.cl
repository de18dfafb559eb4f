kernel void f(global const uchar *src, global uchar *dst, int width, int height)
{
    const int x = get_global_id(0), y = get_global_id(1);
    if (x > 0) dst[y * width + x] = src[(y + 1) * width + x];
}
