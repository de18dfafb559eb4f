// A small median on a GPU. A work-item runs NETWORK, from networks.py, on one tile, all in registers.
//
// Floats go one channel at a time. Integers go in pairs, in the halves of a register: two channels of a
// pixel, or for grey the same place in two tiles, one above the other.
#include "order.h"

#define RADIUS (SIZE / 2)

typedef uint value;

#if BITS == 32
#define LOWER MINIMUM
#define HIGHER MAXIMUM
#elif defined(PTX_PAIR)
// NVIDIA's compiler would split a ushort2. The host names the type of the instruction that takes both halves.
#define PTX_FUNCTION(name, operation)                                               \
    INLINE value name(value a, value b)                                             \
    {                                                                               \
        asm(operation "." PTX_PAIR " %0, %1, %2;" : "=r"(a) : "r"(a), "r"(b));      \
        return a;                                                                   \
    }
PTX_FUNCTION(LOWER, "min")
PTX_FUNCTION(HIGHER, "max")
#else
#define LOWER(a, b) as_uint(MINIMUM(as_ushort2(a), as_ushort2(b)))
#define HIGHER(a, b) as_uint(MAXIMUM(as_ushort2(a), as_ushort2(b)))
#endif

// A `unit` is what one access to memory moves.
#if BITS == 32 || LANES == 1
typedef word unit;
#define UNITS LANES
#elif BITS == 16
typedef uint unit;
#define UNITS (LANES / 2)
#else
typedef ushort unit;
#define UNITS (LANES / 2)
#endif

#define FETCH(column, row) (src + (uint)(WITHIN(y + (row) - RADIUS, height) * width * UNITS))[columns[column]]
#define PUT(column, row, v)                       \
    if (x + column < width && y + (row) < height) \
    dst[((y + (row)) * width + x + column) * UNITS + part] = (unit)(v)

#if BITS < 32 && LANES == 1
#define STACKED 2
#define LOAD(column, row) (FETCH(column, row) | (uint)FETCH(column, row + TILE_HEIGHT) << 16)
#define STORE(column, row, v) PUT(column, row, v); PUT(column, row + TILE_HEIGHT, v >> 16)
#elif BITS == 8
#define STACKED 1
#define LOAD(column, row) spread(FETCH(column, row))
#define STORE(column, row, v) PUT(column, row, v | v >> 8)
INLINE value spread(uint bytes)
{
#ifdef PTX_PAIR
    asm("prmt.b32 %0, %1, 0, 0x4140;" : "=r"(bytes) : "r"(bytes));
    return bytes;
#else
    return (bytes | bytes << 8) & 0x00ff00ff;
#endif
}
#else
#define STACKED 1
#define LOAD(column, row) TO_KEY(FETCH(column, row))
#define STORE(column, row, v) PUT(column, row, FROM_KEY(v))
#endif

kernel void median(global const unit *restrict src, global unit *restrict dst, int width, int height)
{
    const uint across = get_global_id(0), part = across % UNITS;
    const int x = across / UNITS * TILE_WIDTH, y = get_global_id(1) * TILE_HEIGHT * STACKED;
    if (x >= width || y >= height) return;
    uint columns[TILE_WIDTH + SIZE - 1];
    UNROLL for (int i = 0; i < TILE_WIDTH + SIZE - 1; i++)
        columns[i] = WITHIN(x + i - RADIUS, width) * UNITS + part;
    NETWORK
}
