kernel void f(global const uchar *src, global uchar *dst, int M, int N)
{
    const int x = get_global_id(0), y = get_global_id(1);
    if (x < N && y < M) dst[y * N + x] = src[y * N + N - 1 - x];
}
