kernel void f(global const uchar *src, global uchar *dst, int width, int height, int dstWidth, int dstHeight)
{
    const int x = get_global_id(0), y = get_global_id(1);
    dst[y * dstWidth + x] = src[y * height / dstHeight * width + x * width / dstWidth];
}
