kernel void f(global const uchar *src, global uchar *dst, int width, int height)
{
    local uchar tile[8][8];
    const int lx = get_local_id(0), ly = get_local_id(1);
    const int x = get_group_id(0) * 8 + lx, y = get_group_id(1) * 4 + ly;
    tile[ly][lx] = src[min(y, height - 1) * width + min(x, width - 1)];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (x >= width || y >= height) return;
    dst[y * width + x] = tile[ly][0] / 2 + get_local_size(0) + 4 * get_local_size(1) + get_num_groups(0);
}
