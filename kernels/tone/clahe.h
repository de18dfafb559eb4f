// OpenCV's rules for CLAHE, which the filter and its tuned version share. BITS must be defined.
#ifndef CLVIEW_CLAHE_H
#define CLVIEW_CLAHE_H

#define LEVELS (BITS == 8 ? 256 : 65536)
// Rec. 709 luma of unsigned levels. It is in integers, so that every kernel finds the same level.
#define LUMA_LEVEL(r, g, b) ((13933u * (r) + 46871u * (g) + 4732u * (b) + 32768u) >> 16)

// Unless the tiles divide both sides, the picture is extended to the right and below.
static inline int2 tile_size(int width, int height, int tiles)
{
    return (int2)(width / tiles, height / tiles) + (width % tiles || height % tiles ? 1 : 0);
}

// The extension is a mirror image that does not repeat the edge pixel.
static inline int mirrored(int i, int length)
{
    if (i < length) return i;
    i %= max(2 * length - 2, 1);
    return i < length ? i : 2 * length - 2 - i;
}

static inline int limit_for(float clip, int2 tile)
{
    const int area = tile.x * tile.y;
    return clip > 0.0f && clip < LEVELS ? max((int)(clip * area / LEVELS), 1) : area;
}

// The new value of `level`. The clipped counts add up to `below` as far as this level, and to `total` in all.
// What was clipped is shared among the levels, and the remainder goes to evenly spaced levels.
static inline int equalised(int level, int below, int total, int2 tile)
{
    const int area = tile.x * tile.y, share = (area - total) / LEVELS, remainder = (area - total) % LEVELS;
    const int extra = remainder ? min(level / (LEVELS / remainder) + 1, remainder) : 0;
    // A GPU's division may be off in its last bit, which would move a tie. The residual corrects the quotient.
    const float rough = (LEVELS - 1.0f) / area, scale = rough + fma(-rough, (float)area, LEVELS - 1.0f) / area;
    return min((int)rint((below + share * (level + 1) + extra) * scale), LEVELS - 1);
}

#endif
