// Every annotation,
// on two lines.
//
// This paragraph is not help.
// @kernel main_one
// @param size 3..31 odd pixels = 5: The side: odd.
// @param gain 0.1..10 log = 1.5
/* @param mode a|b|c = b: One of three.
 * @param tint -1..1 = 1 0.5 -0.25
 * @param weights list square = 1 1 1 1 1 1 1 1 1 */
/// @param other: A second picture.
// @param bare As Doxygen has it, 0..1 = a fraction
// @reach max(size / 2, ceil(sqrt(count(weights)) / 2))
// @tuned median.run

kernel void helper(global const uchar4 *src, global uchar4 *dst) {}

kernel void main_one(global const uchar4 *src, global uchar4 *dst, int width, int height, int size, float gain,
                     int mode, float3 tint, global const float *weights, int weights_count,
                     global const uchar4 *other, float bare) {}
