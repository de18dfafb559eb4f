kernel void f(global const uchar *src, global uchar *dst)
{
    local uchar tile[16][16];
    const int lx = get_local_id(0), ly = get_local_id(1);
    const int x = get_global_id(0), y = get_global_id(1);
    const int width = get_global_size(0);
    tile[ly][lx] = src[y * width + width - 1 - x];
    barrier(CLK_LOCAL_MEM_FENCE);
    dst[y * width + x] = tile[ly][lx];
}
