// A box blur of up to 15 a side, for CPUs and 8-bit pictures with no alpha. Its sums fit 16 bits, so a vector
// holds twice as many as running.cl's. A work-item takes ROWS rows, and has a line of `scratch`.
#include "../rank/vectors.h"

#define LARGEST_SIDE 15
#define COUNT (VECTOR_BYTES / 2)
#if COUNT == 8
typedef uchar8 narrow;
#define CONVERTED(type, v) JOIN(convert_, JOIN(type, 8))(v)
#else
typedef uchar __attribute__((ext_vector_type(COUNT))) narrow;
#define CONVERTED(type, v) __builtin_convertvector(v, type __attribute__((ext_vector_type(COUNT))))
#endif
typedef struct __attribute__((packed, may_alias)) { narrow all; } loose_narrow;
#define BYTES_AT(pointer) (((global loose_narrow *)(pointer))->all)

// `side` is a constant, so that the division becomes a multiplication.
INLINE void blur_along(global uchar *to, global const ushort *line, int count, int lanes, const ushort side,
                       global const uchar *needed_next)
{
    const ushort area = side * side;
    for (int next = 0; next < count; next += COUNT) {
        const int x = LESSER(next, count - COUNT);
        PREFETCH(needed_next + x, 0);
        PREFETCH(to + count + x, 0);
        ushorts sum = (ushort)(area / 2);
        // PoCL unrolls a loop only if the bound is a constant before inlining.
        UNROLLED for (int k = 0; k < LARGEST_SIDE; k++)
            if (k < side) sum += WORDS_AT(line + x + k * lanes);
        BYTES_AT(to + x) = CONVERTED(uchar, sum / area);
    }
}

// `count`, the samples to a row, is at least COUNT.
NO_AUTO_VECTORISE __attribute__((min_vector_width(VECTOR_BYTES * 8)))
kernel void small_box(global const uchar *src, global uchar *dst, int count, int height, int lanes, int side,
                      global ushort *scratch, int line_length)
{
    const int radius = side / 2, margin = radius * lanes, top = get_global_id(0) * ROWS, last = count - COUNT;
    global ushort *line = scratch + get_global_id(0) * line_length, *columns = line + 64;
#define ROW(y, x) CONVERTED(ushort, BYTES_AT(src + WITHIN(y, height) * count + (x)))

    for (int next = 0; next < count; next += COUNT) {
        ushorts sum = (ushort)0;
        for (int y = top - radius - 1; y < top + radius; y++) sum += ROW(y, LESSER(next, last));
        WORDS_AT(columns + LESSER(next, last)) = sum;
    }
    for (int y = top; y < LESSER(top + ROWS, height); y++) {
#define MOVED_DOWN(x) (WORDS_AT(columns + (x)) + ROW(y + radius, x) - ROW(y - radius - 1, x))
        // The last vector overlaps the one before, so it is read first.
        const ushorts end = MOVED_DOWN(last);
        for (int x = 0; x < last; x += COUNT) WORDS_AT(columns + x) = MOVED_DOWN(x);
        WORDS_AT(columns + last) = end;
        for (int i = 0; i < margin; i++) {
            columns[-1 - i] = columns[lanes - 1 - i];
            columns[count + i] = columns[count + i - lanes];
        }
        UNROLLED for (int known = 1; known <= LARGEST_SIDE; known += 2)
            if (side == known)
                blur_along(dst + y * count, columns - margin, count, lanes, known, src + (y + radius + 1L) * count);
    }
}
