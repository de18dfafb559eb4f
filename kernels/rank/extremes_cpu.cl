// Erosion and dilation on a CPU, a whole row at a time, in one pass over memory.
#include "extremes.h"
#include "vectors.h"

// `to` may be `a`, and then `b` may lie further along in the same row.
INLINE void combine(global word *to, global const word *a, global const word *b, int count)
{
    if (count < VECTOR_WORDS) {
        for (int i = 0; i < count; i++) to[i] = EXTREME(a[i], b[i]);
        return;
    }
    // The last vector overlaps the one before, so it is read first.
    const int last = count - VECTOR_WORDS;
    const words last_a = WORDS_AT(a + last), last_b = WORDS_AT(b + last);
    for (int i = 0; i < last; i += VECTOR_WORDS) {
        const words u = WORDS_AT(a + i), v = WORDS_AT(b + i);
        WORDS_AT(to + i) = EXTREME(u, v);
    }
    WORDS_AT(to + last) = EXTREME(last_a, last_b);
}

INLINE void repeat_edges(global word *row, int row_words, int lanes, int margin)
{
    global word *beyond = row + row_words;
    for (int i = 0; i < margin; i++) {
        row[-1 - i] = row[lanes - 1 - i];
        beyond[i] = beyond[i - lanes];
    }
}

// The row lies in `line`, with room on both sides for its edge pixels to be repeated.
INLINE void filter_line(global word *to, global word *line, int row_words, int lanes, int size)
{
    const int margin = size / 2 * lanes;
    repeat_edges(line + margin, row_words, lanes, margin);
    int count = row_words + 2 * margin;
    FOR_EACH_DOUBLING(step, size) {
        count -= step * lanes;
        combine(count == row_words ? to : line, line, line + step * lanes, count);
    }
}

#define SOURCE_ROW(y) (src + WITHIN(y, height) * row_words)

// Up to this size, comparing all of a column and then all of a row beats the many passes of the general way.
#define LARGEST_DIRECT_SIZE 9
// The words that the host adds to each line of scratch, so that a row can be aligned and have a margin.
#define LEFT_ROOM 64
// For a constant `size`. PoCL unrolls a loop only if the bound is a constant before inlining.
#define FOR_EACH_TAP(k, size) UNROLLED for (int k = 0; k < LARGEST_DIRECT_SIZE; k++) if (k < size)

INLINE words extreme_of(global const word *const *from, size_t x, int count)
{
    words extreme = WORDS_AT(from[0] + x);
    FOR_EACH_TAP(k, count) {
        const words other = WORDS_AT(from[k] + x);
        extreme = k ? EXTREME(extreme, other) : other;
    }
    return extreme;
}

// For rows at least a vector long. The last vector overlaps the one before.
#define FOR_EACH_VECTOR(x, count) \
    for (size_t next = 0, last = (count) - VECTOR_WORDS, x; x = LESSER(next, last), next < (count); \
         next += VECTOR_WORDS)

// Rows `y` and, unless `end` is next, `y + 1`. Their windows share all but a row. `lines` are two of scratch.
INLINE void filter_directly(global const word *src, global word *dst, int row_words, int height, int lanes, int y,
                            int end, global word *const *lines, int size)
{
    const int radius = size / 2;
    global const word *from[LARGEST_DIRECT_SIZE], *above = SOURCE_ROW(y - radius), *below = SOURCE_ROW(y + radius + 1);
    FOR_EACH_TAP(k, size - 1) from[k] = SOURCE_ROW(y - radius + 1 + k);
    FOR_EACH_VECTOR(x, row_words) {
        const words shared = extreme_of(from, x, size - 1), first = WORDS_AT(above + x), final = WORDS_AT(below + x);
        WORDS_AT(lines[0] + x) = EXTREME(shared, first);
        WORDS_AT(lines[1] + x) = EXTREME(shared, final);
    }
    NOT_UNROLLED for (int n = 0; n < 2 && y + n < end; n++) {
        repeat_edges(lines[n], row_words, lanes, radius * lanes);
        FOR_EACH_TAP(k, size) from[k] = lines[n] + (k - radius) * lanes;
        global const word *needed_next = SOURCE_ROW(y + radius + 2 + n);
        global word *to = dst + (y + n) * row_words;
        FOR_EACH_VECTOR(x, row_words) {
            PREFETCH(needed_next + x, 0);
            PREFETCH(to + row_words + x, 0);
            WORDS_AT(to + x) = extreme_of(from, x, size);
        }
    }
}

// A work-item takes a band of whole blocks, and has two lines of `scratch`.
NO_AUTO_VECTORISE __attribute__((min_vector_width(VECTOR_BYTES * 8)))
kernel void extremes(global const word *src, global word *dst, int row_words, int height, int lanes, int size,
                     int band_height, global word *scratch, int line_words)
{
    const int radius = size / 2, band_top = get_global_id(0) * band_height;
    global word *line = scratch + 2 * get_global_id(0) * line_words, *running = line + line_words;

    if (size <= LARGEST_DIRECT_SIZE && row_words >= VECTOR_WORDS) {
        global word *const lines[2] = {line + LEFT_ROOM, running + LEFT_ROOM};
        const int end = LESSER(band_top + band_height, height);
#define DIRECTLY(known) if (size == known) filter_directly(src, dst, row_words, height, lanes, y, end, lines, known)
        for (int y = band_top; y < end; y += 2) {
            DIRECTLY(3);
            DIRECTLY(5);
            DIRECTLY(7);
            DIRECTLY(9);
        }
        return;
    }
    for (int top = band_top; top < LESSER(band_top + band_height, height); top += size) {
        // All the windows of this block hold row `top + radius`. What each has above goes in its own row.
        const int end = LESSER(top + size, height);
        global const word *above = SOURCE_ROW(top + radius);
        for (int y = LESSER(top + size - 2, height - 1 + radius); y >= top; y--) {
            global word *to = y < end ? dst + y * row_words : running;
            combine(to, above, SOURCE_ROW(y - radius), row_words);
            above = to;
        }
        global const word *below = SOURCE_ROW(top + radius);
        for (int y = top; y < end; y++) {
            if (y > top) {
                combine(running, below, SOURCE_ROW(y + radius), row_words);
                below = running;
            }
            global word *row = dst + y * row_words;
            combine(line + radius * lanes, y < top + size - 1 ? row : below, below, row_words);
            filter_line(row, line, row_words, lanes, size);
        }
    }
}
