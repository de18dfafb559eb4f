// A small median on a CPU. NETWORK, from networks.py, takes a tile one pixel wide and TILE_HEIGHT high; each
// of its values is a vector of samples that lie side by side.
#include "vectors.h"

#define RADIUS (SIZE / 2)
#define MARGIN (RADIUS * LANES)
#define ROWS (TILE_HEIGHT + SIZE - 1)
#define PATCH_WORDS (VECTOR_WORDS + 2 * MARGIN)

typedef words value;

#define LOAD(column, row) TO_KEY(WORDS_AT(from[row] + (column) * LANES + x))
#define STORE(column, row, v) if (row < rows_left) WORDS_AT(to[row] + x) = FROM_KEY(v)
#define LOWER MINIMUM
#define HIGHER MAXIMUM

// Not inlined, because PoCL makes three copies of a kernel and would optimise each. Without the second
// attribute, LLVM splits the widest vectors in two.
__attribute__((noinline, min_vector_width(VECTOR_BYTES * 8)))
static void run_network(global const word *const *restrict from, global word *const *restrict to,
                        size_t count, int rows_left)
{
    for (size_t x = 0; x < count; x += VECTOR_WORDS) {
        UNROLLED for (int i = 0; i < TILE_HEIGHT; i++) {
            PREFETCH(from[ROWS - 1 - i] + x, 256);
            PREFETCH(to[i] + x, 256);
        }
        NETWORK
    }
}

// What the vector at word `x` needs of `row`, with the edge pixels repeated.
INLINE void fill_patch(global word *patch, global const word *row, int x, int row_words)
{
    const int first = x - MARGIN, end = LESSER(PATCH_WORDS, row_words - first);
    int i = 0;
    for (; first + i < 0; i++) patch[i] = row[(x + i) % LANES];
    if (end - i >= VECTOR_WORDS / 2) {
        typedef struct { word each[VECTOR_WORDS / 2]; } piece;
        for (; i < end - VECTOR_WORDS / 2; i += VECTOR_WORDS / 2)
            *(global piece *)(patch + i) = *(global const piece *)(row + first + i);
        *((global piece *)(patch + end) - 1) = *((global const piece *)(row + first + end) - 1);
    } else {
        for (; i < end; i++) patch[i] = row[first + i];
    }
    for (i = end; i < LESSER(PATCH_WORDS, end + MARGIN); i++) patch[i] = patch[i - LANES];
}

// A work-item takes a band of rows. At the sides, the network reads copies in the work-item's own `patches`
// and writes there too, so that its code is needed only once.
NO_AUTO_VECTORISE
kernel void median(global const word *src, global word *dst, int width, int height, int band_height,
                   global word *patches, int patch_bytes)
{
    const int row_words = width * LANES, top = get_global_id(0) * band_height;
    global word *inputs = patches + get_global_id(0) * patch_bytes / sizeof(word);
    global word *outputs = inputs + ROWS * PATCH_WORDS;

    for (int y = top; y < LESSER(top + band_height, height); y += TILE_HEIGHT) {
        for (int left = 0, words_done; left < row_words; left += words_done) {
            const int clear_words = left < MARGIN ? 0 : row_words - MARGIN - left;
            const bool is_clear = clear_words >= VECTOR_WORDS, is_whole = left + VECTOR_WORDS <= row_words;
            words_done = is_clear ? clear_words / VECTOR_WORDS * VECTOR_WORDS : VECTOR_WORDS;

            global const word *from[ROWS];
            for (int i = 0; i < ROWS; i++) {
                global const word *row = src + WITHIN(y + i - RADIUS, height) * row_words;
                if (!is_clear) fill_patch(inputs + i * PATCH_WORDS, row, left, row_words);
                from[i] = is_clear ? row + left - MARGIN : inputs + i * PATCH_WORDS;
            }
            global word *to[TILE_HEIGHT];
            for (int i = 0; i < TILE_HEIGHT; i++)
                to[i] = is_whole ? dst + (y + i) * row_words + left : outputs + i * VECTOR_WORDS;

            run_network(from, to, words_done, height - y);

            for (int i = 0; !is_whole && i < LESSER(TILE_HEIGHT, height - y); i++)
                for (int x = left; x < row_words; x++) dst[(y + i) * row_words + x] = to[i][x - left];
        }
    }
}
