kernel void f(global const uchar4 *src, global uchar4 *dst, int width, int height)
{
    const int x = get_global_id(0), y = get_global_id(1);
    const uchar4 c = src[y * width + width - 1 - x];
    dst[y * width + x] = (uchar4)(c.z, 255 - c.y, c.x, c.w);
}
