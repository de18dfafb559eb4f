kernel void f(global const ushort *src, global ushort *dst, int width, int height)
{
    const int x = get_global_id(0), y = get_global_id(1);
    dst[y * width + x] = 65535 - src[y * width + width - 1 - x];
}
