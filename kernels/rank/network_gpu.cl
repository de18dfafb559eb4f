// A small median on a GPU. A work-item runs NETWORK, from networks.py, on one tile, all in registers.
//
// It takes one of the UNITS parts of each pixel. Floats go one channel at a time. Integers go in pairs, in
// the halves of a register: two channels of a pixel, or for grey the same place in two stacked tiles.
#include "order.h"

#define RADIUS (SIZE / 2)
#define UNIT_BITS (BITS * LANES / UNITS)

#if UNIT_BITS == 8
typedef uchar unit;
#elif UNIT_BITS == 16
typedef ushort unit;
#else
typedef uint unit;
#endif

#ifdef PTX_PAIR
// NVIDIA's compiler would split a ushort2. The host names the type of the instruction that takes both halves.
#define PAIRED(name, instruction, portable)                                        \
    INLINE uint name(uint a, uint b)                                               \
    {                                                                              \
        asm(instruction "." PTX_PAIR " %0, %1, %2;" : "=r"(a) : "r"(a), "r"(b));   \
        return a;                                                                  \
    }
#else
#define PAIRED(name, instruction, portable) \
    INLINE uint name(uint a, uint b) { return as_uint(portable(as_ushort2(a), as_ushort2(b))); }
#endif
PAIRED(lower_pair, "min", MINIMUM)
PAIRED(higher_pair, "max", MAXIMUM)

#define FETCH(column, row) (src + (uint)(WITHIN(y + (row) - RADIUS, height) * width * UNITS))[columns[column]]
#define PUT(column, row, v)                       \
    if (x + column < width && y + (row) < height) \
    dst[((y + (row)) * width + x + column) * UNITS + part] = (unit)(v)
#define STACKED_TILES (BITS < 32 && LANES == 1 ? 2 : 1)

#if BITS == 32

typedef uint value;
#define LOWER MINIMUM
#define HIGHER MAXIMUM
#define LOAD(column, row) TO_KEY(FETCH(column, row))
#define STORE(column, row, v) PUT(column, row, FROM_KEY(v))

#elif BITS == 8 && UNIT_BITS == 32

// Two pairs at once: for a network so short that its loads would cost more than it does.
typedef uint2 value;
#define LOWER(a, b) (value)(lower_pair(a.x, b.x), lower_pair(a.y, b.y))
#define HIGHER(a, b) (value)(higher_pair(a.x, b.x), higher_pair(a.y, b.y))
#define LOAD(column, row) ((value)(FETCH(column, row)) >> (value)(0, 8) & 0x00ff00ffu)
#define STORE(column, row, v) PUT(column, row, v.x + (v.y << 8))

#else

typedef uint value;
#define LOWER lower_pair
#define HIGHER higher_pair
#if LANES == 1
#define LOAD(column, row) (FETCH(column, row) | (uint)FETCH(column, row + TILE_HEIGHT) << 16)
#define STORE(column, row, v) PUT(column, row, v); PUT(column, row + TILE_HEIGHT, v >> 16)
#elif BITS == 8
#define LOAD(column, row) (((uint)FETCH(column, row) << 8 | FETCH(column, row)) & 0x00ff00ffu)
#define STORE(column, row, v) PUT(column, row, v | v >> 8)
#else
#define LOAD FETCH
#define STORE PUT
#endif

#endif

NO_AUTO_VECTORISE
kernel void median(global const unit *restrict src, global unit *restrict dst, int width, int height)
{
    const uint across = get_global_id(0), part = across % UNITS;
    const int x = across / UNITS * TILE_WIDTH, y = get_global_id(1) * TILE_HEIGHT * STACKED_TILES;
    if (x >= width || y >= height) return;
    uint columns[TILE_WIDTH + SIZE - 1];
    UNROLLED for (int i = 0; i < TILE_WIDTH + SIZE - 1; i++)
        columns[i] = WITHIN(x + i - RADIUS, width) * UNITS + part;
    NETWORK
}
