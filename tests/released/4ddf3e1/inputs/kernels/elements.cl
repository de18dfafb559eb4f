kernel void f(global const uchar *src, global uchar *dst)
{
    const int i = get_global_id(0);
    dst[i] = src[get_global_size(0) - 1 - i];
}
