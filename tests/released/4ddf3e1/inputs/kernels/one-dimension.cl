kernel void f(global const uchar *src, global uchar *dst, int w, int h)
{
    const int i = get_global_id(0);
    if (i >= w * h) return;
    const int x = i % w, y = i / w;
    dst[y * w + x] = src[y * w + w - 1 - x];
}
