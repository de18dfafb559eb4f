kernel void f(__global uchar *result, __global uchar *input, int rows, int cols)
{
    const int x = get_global_id(0), y = get_global_id(1);
    result[y * cols + x] = input[y * cols + cols - 1 - x];
}
