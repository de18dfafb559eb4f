kernel void f(global const ushort4 *src, global ushort4 *dst, int width, int height)
{
    const int x = get_global_id(0), y = get_global_id(1);
    const ushort4 c = src[y * width + width - 1 - x];
    dst[y * width + x] = (ushort4)(c.z, 65535 - c.y, c.x, c.w);
}
