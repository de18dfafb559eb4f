// @reach 0
kernel void f(global const float *src, global float *dst, int width, int height, int bug)
{
    const int x = get_global_id(0), y = get_global_id(1);
    const int i = y * width + x;
    if (bug == 0) dst[i] = y == 3 && x == 5 ? log(src[i] - src[i]) : src[i];
    if (bug == 1) { if (i) dst[i] = src[i]; dst[0] = i; }
    if (bug == 2) dst[i] = src[i + width];
    if (bug == 3) { dst[i] = src[i]; if (i == width * height - 1) dst[i + 1] = 1; }
    if (bug == 4) dst[i] = src[y * width + max(x - 1, 0)];
}
