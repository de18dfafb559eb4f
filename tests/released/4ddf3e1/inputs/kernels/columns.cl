kernel void f(global const uchar *src, global uchar *dst, int width, int height)
{
    const int x = get_global_id(0);
    for (int y = 0; y < height; y++) dst[y * width + x] = src[y * width + width - 1 - x];
}
