kernel void f(global const uchar *src, global uchar *dst)
{
    const int x = get_global_id(0), y = get_global_id(1);
    const int width = get_global_size(0);
    dst[y * width + x] = src[y * width + width - 1 - x];
}
