kernel void f(global const uchar *src, global uchar *dst)
{
    const int i = get_global_id(0);
    dst[i] = missing;
}
