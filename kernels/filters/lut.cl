// Applies a colour lookup table from a .cube file: 1D, 3D with tetrahedral interpolation, or the one and then
// the other. Values outside the table's domain take its nearest edge. Alpha is left alone.
//
// @param file list cube: The .cube file.
// @param amount 0..1 = 1: The table's share of the result.
// @reach 0
// @menu Colour
// @tuned tone.lut
#include "pixel.h"

// Where `c` lies along each axis of a table, in entries. viewer/filters/cube.py describes the `domain`.
static inline float4 place(float4 c, global const float4 *domain)
{
    const float last = domain[0].w - 1.0f;
    const float4 at = (c - domain[0]) * (last / (domain[1] - domain[0]));
    return at > 0.0f ? (at < last ? at : last) : 0.0f;
}

// The entry below each place, short of the last entry.
static inline int4 cell_of(float4 at, int size)
{
    const int4 cell = (int4)((int)at.x, (int)at.y, (int)at.z, 0);
    return cell < size - 2 ? cell : size - 2;
}

static inline float4 through_1d(float4 at, global const float4 *table, int size)
{
    const int4 i = cell_of(at, size);
    const float4 low = (float4)(table[i.x].x, table[i.y].y, table[i.z].z, 0.0f);
    const float4 high = (float4)(table[i.x + 1].x, table[i.y + 1].y, table[i.z + 1].z, 0.0f);
    return low + (high - low) * (at - (float4)(i.x, i.y, i.z, 0.0f));
}

// The tetrahedron's corners lie on a walk across the cell, along the axes in order of their fractions.
static inline float4 through_3d(float4 at, global const float4 *table, int size)
{
    const int4 i = cell_of(at, size);
    const float r = at.x - i.x, g = at.y - i.y, b = at.z - i.z;
    const float high_rg = r > g ? r : g, low_rg = r > g ? g : r;
    const float most = high_rg > b ? high_rg : b, least = low_rg < b ? low_rg : b;
    const float middle = high_rg < b ? high_rg : low_rg > b ? low_rg : b;
    const int plane = size * size, diagonal = 1 + size + plane;
    const int first = high_rg > b ? (r > g ? 1 : size) : plane, last = low_rg < b ? (r > g ? size : 1) : plane;
    table += i.x + i.y * size + i.z * plane;
    return (1.0f - most) * table[0] + (most - middle) * table[first] + (middle - least) * table[diagonal - last] +
           least * table[diagonal];
}

kernel void lut(global const pixel *src, global pixel *dst, int width, int height, global const float *file,
                float amount)
{
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height) return;
    global const float4 *items = (global const float4 *)file;
    const int size_1d = items[0].w, size_3d = items[2].w;
    const float4 own = to_rgba(src[y * width + x]);
    float4 c = own;
    if (size_1d) c = through_1d(place(c, items), items + 4, size_1d);
    if (size_3d) c = through_3d(place(c, items + 2), items + 4 + size_1d, size_3d);
    if (amount < 1.0f) c = (1.0f - amount) * own + amount * c;
    const bool has_nan = BITS == 32 && any(own.xyz != own.xyz);
    dst[y * width + x] = from_rgba(has_nan ? own : (float4)(c.xyz, own.w));
}
