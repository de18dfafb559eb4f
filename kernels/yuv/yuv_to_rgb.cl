// YUV of any layout to RGB, with chroma interpolated linearly between the places where it was sampled.
//
// Defined by the host:
//   LUMA_BYTES, CHROMA_BYTES   the elements of each plane; see yuv.h
//   BLOCK_WIDTH                luma samples to a chroma sample, across
//   CHANNELS, BITS             of the result. With 3 channels, the alpha plane is not read
#include "yuv.h"

// A chroma sample's place along an axis, and how far the pixel is towards the next.
typedef struct { int first, second; float fraction; } between;

INLINE between chroma_rows(int y, float scale, float origin, int height)
{
    // Lifted by 1, so that truncation rounds down.
    const float position = y * scale + origin + 1.0f;
    const int next = (int)position;
    return (between){next > 0 ? next - 1 : 0, next < height ? next : height - 1, position - next};
}

INLINE real blend(real a, real b, real fraction) { return a + (b - a) * fraction; }

INLINE real chroma_column(component c, whole x, between rows)
{
    return blend(CAST(float, samples_at(c, x, (whole)rows.first, CHROMA_BYTES)),
                 CAST(float, samples_at(c, x, (whole)rows.second, CHROMA_BYTES)), (real)rows.fraction);
}

// `offset` is how far each pixel lies to the right of its own block's chroma sample, in blocks.
INLINE real chroma(component c, int x, between rows, real offset, int width)
{
#if RUN_WIDTH > 1
    // Away from the sides, one load from each row holds every neighbour, and the rest is constant shuffles.
    const int first = x / BLOCK_WIDTH - (BLOCK_WIDTH > 1);
    if (first >= 0 && first + RUN_WIDTH <= width) {
        const real column = blend(CAST(float, samples_from(c, first, rows.first, CHROMA_BYTES)),
                                  CAST(float, samples_from(c, first, rows.second, CHROMA_BYTES)),
                                  (real)rows.fraction);
        if (BLOCK_WIDTH == 1) return column;
        const lanes loaded = {AS_WHOLE(column)};
        lanes left, own, right;
        FOR_EACH_LANE(i) {
            left.lane[i] = loaded.lane[i / BLOCK_WIDTH];
            own.lane[i] = loaded.lane[(i / BLOCK_WIDTH + 1) % RUN_WIDTH];
            right.lane[i] = loaded.lane[(i / BLOCK_WIDTH + 2) % RUN_WIDTH];
        }
        return blend(AS_REAL(own.all), AS_REAL(offset < 0.0f ? left.all : right.all), magnitude(offset));
    }
#endif
    const whole own = within((x + LANE_INDICES) / BLOCK_WIDTH, width);
    if (BLOCK_WIDTH == 1) return chroma_column(c, own, rows);
    const whole other = within(offset < 0.0f ? own - 1 : own + 1, width);
    return blend(chroma_column(c, own, rows), chroma_column(c, other, rows), magnitude(offset));
}

// Luma or alpha from `x` on. `xs` holds the same columns, kept within the `count` that are left in the row.
INLINE real full_size_run(component c, int x, whole xs, int y, int count)
{
    return CAST(float, count >= RUN_WIDTH ? samples_from(c, x, y, LUMA_BYTES)
                                          : samples_at(c, xs, (whole)y, LUMA_BYTES));
}

INLINE real mixed(float4 row, real y, real u, real v) { return row.x * y + row.y * u + row.z * v + row.w; }

// Fills `dst` with the rectangle `region`, which starts at a whole block. Luma sample (x, y) lies at
// (x / BLOCK_WIDTH, y * chroma_place.z) + chroma_place.xy in the chroma planes.
NO_AUTO_VECTORISE
kernel void yuv_to_rgb(global const uchar *y_plane, int4 y_form, global const uchar *u_plane, int4 u_form,
                       global const uchar *v_plane, int4 v_form, global const uchar *a_plane, int4 a_form,
                       global uchar *dst, int4 region, int2 chroma_size, float4 chroma_place,
                       float4 red, float4 green, float4 blue, float alpha_gain)
{
    const component luma = component_in(y_plane, y_form), alpha = component_in(a_plane, a_form);
    const component cb = component_in(u_plane, u_form), cr = component_in(v_plane, v_form);

    FOR_EACH_RUN_BY_ROWS(column, row, region.z, region.w) {
        const int x = region.x + column, y = region.y + row, count = region.z - column;
        const whole xs = within(x + LANE_INDICES, x + count);
        const real offset = CAST(float, xs & (BLOCK_WIDTH - 1)) * (1.0f / BLOCK_WIDTH) + chroma_place.x;
        const between rows = chroma_rows(y, chroma_place.z, chroma_place.y, chroma_size.y);
        const real l = full_size_run(luma, x, xs, y, count);
        const real a = CHANNELS == 4 ? full_size_run(alpha, x, xs, y, count) * alpha_gain : (real)0.0f;
        const real u = chroma(cb, x, rows, offset, chroma_size.x);
        const real v = chroma(cr, x, rows, offset, chroma_size.x);
        const colour c = {mixed(red, l, u, v), mixed(green, l, u, v), mixed(blue, l, u, v), a};
        store_colour(dst, row * region.z + column, count, c, CHANNELS, BITS);
    }
}
