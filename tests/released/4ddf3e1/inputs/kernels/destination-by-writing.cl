kernel void f(global uchar *P, global uchar *Q, int imageHeight, int imageWidth)
{
    const int x = get_global_id(0), y = get_global_id(1);
    P[y * imageWidth + x] = Q[y * imageWidth + imageWidth - 1 - x];
}
