/* Averages along
 * the rows.
 *
 * This paragraph is not help.
 * @param size 3..31 odd pixels = 5: The side of the square.
 * @param mode soft|hard|harder = hard
 * @param gain 0.1..10 log = 0.8
 */
// @param lift how much is added
// @param bias = a small amount
// @param taps square = 0 0 0 0 1 0 0 0 0
// @reach max(size / 2, min(abs(-1), floor(sqrt(count(taps)))) * ceil(0.5) + 1 - 1)
kernel void f(global const float *src, global float *dst, int width, int height, int size, int mode, float gain, float lift, float bias, constant float *taps)
{
    const int x = get_global_id(0), y = get_global_id(1);
    float sum = 0;
    for (int n = -size / 2; n <= size / 2; n++) sum += src[y * width + clamp(x + n, 0, width - 1)];
    dst[y * width + x] = gain * taps[4] * sum / size + 0.1f * mode + lift + bias;
}
