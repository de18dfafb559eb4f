// Applies a gain map to linear light. viewer/picture/gain_map.py gives the formulas.
//
// Defined by the host: CHANNELS of the picture, which is floats; MAP_CHANNELS, MAP_BITS; APPLE for its form.
#include "wide.h"

typedef struct {
    float4 min_stops, max_stops, gamma, base_offset, alternate_offset;
    float4 map_from_tile;  // Pixel (x, y) of the tile lies at (x, y) * xy + zw among the map's centres.
    int4 sizes;            // The tile's, then the map's.
} job;

INLINE real between(real a, real b, real share) { return a + (b - a) * share; }

INLINE real gained(real light, real map, float min_stops, float max_stops, float gamma, float before, float after)
{
    if (APPLE) return light * (1.0f + (exp2(max_stops) - 1.0f) * SRGB_TO_LINEAR(map));
    const real share = gamma == 1.0f ? map : map > 0.0f ? exp2(log2(map) / gamma) : (real)0.0f;
    return (light + before) * exp2(between((real)min_stops, (real)max_stops, share)) - after;
}

NO_AUTO_VECTORISE
kernel void apply_gain_map(global const uchar *src, global const uchar *map, global uchar *dst, job the)
{
    const int width = the.sizes.x, map_width = the.sizes.z, map_height = the.sizes.w;
    FOR_EACH_RUN(x, y, width, the.sizes.y) {
        const whole columns = x + LANE_INDICES;
        colour c = load_colour(src, y * width + (columns < width ? columns : width - 1), CHANNELS, 32);

        const real across = CAST(float, columns) * the.map_from_tile.x + the.map_from_tile.z;
        const real u = CLAMPED(across, (real)0.0f, (real)(map_width - 1.0f));
        const float v = clamp(y * the.map_from_tile.y + the.map_from_tile.w, 0.0f, map_height - 1.0f);
        const whole left = CAST(int, u), right = left < map_width - 1 ? left + 1 : left;
        const int top = v, bottom = min(top + 1, map_height - 1);
        const real rightward = u - CAST(float, left), downward = v - top;
#define MAP_AT(row, column) load_colour(map, row * map_width + column, MAP_CHANNELS, MAP_BITS)
        const colour nw = MAP_AT(top, left), ne = MAP_AT(top, right), sw = MAP_AT(bottom, left), se = MAP_AT(bottom, right);
#define GAINED(channel, lane)                                                                                        \
    gained(c.channel,                                                                                                \
           between(between(nw.channel, ne.channel, rightward), between(sw.channel, se.channel, rightward), downward) \
               / full_scale(MAP_BITS),                                                                               \
           the.min_stops.lane, the.max_stops.lane, the.gamma.lane, the.base_offset.lane, the.alternate_offset.lane)
        c = (colour){GAINED(r, x), GAINED(g, y), GAINED(b, z), c.a};
        store_colour(dst, y * width + x, width - x, c, CHANNELS, 32);
    }
}
