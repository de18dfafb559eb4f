// Maps values through smooth curves that never overshoot their points (PCHIP): first each channel's own curve,
// and then the common one. A curve is level before its first point and after its last. Alpha is left alone.
//
// @param points 0..1 list curve = 0 0 1 1: The curve for all channels, as x y x y...
// @param red 0..1 list curve = 0 0 1 1: The curve for red.
// @param green 0..1 list curve = 0 0 1 1: The curve for green.
// @param blue 0..1 list curve = 0 0 1 1: The curve for blue.
// @reach 0
// @menu Tone
// @tuned tables.curves
#include "pixel.h"

static inline float held(float v, float low, float high) { return v > low ? (v < high ? v : high) : low; }

// The step from point `i` to the next.
static inline float2 span(global const float *points, int i)
{
    return (float2)(points[2 * i + 2] - points[2 * i], points[2 * i + 3] - points[2 * i + 1]);
}

static inline float slope_at(global const float *points, int last, int i)
{
    const bool is_end = i == 0 || i == last;
    const float2 near = span(points, i == 0 ? 0 : i - 1);
    if (last == 1) return near.y / near.x;
    const float2 far = span(points, i == 0 ? 1 : i == last ? i - 2 : i);
    const float a = near.y / near.x, b = far.y / far.x;
    if (is_end) {
        // A parabola's slope, held to where the curve cannot turn back.
        const float slope = a + (a - b) * near.x / (near.x + far.x);
        return slope * a <= 0.0f ? 0.0f : slope / a > 3.0f ? 3.0f * a : slope;
    }
    return a * b <= 0.0f ? 0.0f : 3.0f * (near.x + far.x) / ((2.0f * far.x + near.x) / a + (far.x + 2.0f * near.x) / b);
}

static inline float mapped(float value, global const float *points, int count)
{
    const int last = count / 2 - 1;
    const float x = held(value, points[0], points[2 * last]);
    int i = 0;
    while (i + 1 < last && x >= points[2 * i + 2]) i++;
    const float2 across = span(points, i);
    const float t = (x - points[2 * i]) / across.x;
    const float before = slope_at(points, last, i) * across.x - across.y;
    const float after = slope_at(points, last, i + 1) * across.x - across.y;
    const float y = points[2 * i + 1] + t * (across.y + (1.0f - t) * ((1.0f - t) * before - t * after));
    // A float outside 0 to 1 keeps its distance from that range.
    return y + (value - held(value, 0.0f, 1.0f));
}

kernel void curves(global const pixel *src, global pixel *dst, int width, int height, global const float *points,
                   int points_count, global const float *red, int red_count, global const float *green,
                   int green_count, global const float *blue, int blue_count)
{
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height) return;
    const float4 c = to_rgba(src[y * width + x]);
    dst[y * width + x] = from_rgba((float4)(mapped(mapped(c.x, red, red_count), points, points_count),
                                            mapped(mapped(c.y, green, green_count), points, points_count),
                                            mapped(mapped(c.z, blue, blue_count), points, points_count), c.w));
}
