// @param more list
kernel void f(global const float *src, global float *dst, int width, int height, float gain, int2 shift, global const float *mask, constant float *weights, int weights_count, global const int *steps, global const float *more)
{
    const int x = get_global_id(0), y = get_global_id(1);
    float sum = 0;
    for (int n = 0; n < weights_count; n++)
        sum += weights[n] * src[clamp(y + shift.y, 0, height - 1) * width + clamp(x + shift.x + n, 0, width - 1)];
    dst[y * width + x] = gain * sum * mask[y * width + x] + 0.01f * steps[1] + more[1];
}
