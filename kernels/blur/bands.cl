// A separable blur for CPUs. A work-item takes a band of BLOCK rows and `span` columns: it blurs down the
// source into lines of floats that stay in the cache, then along those lines, BLOCK_ALONG vectors at a time.
//
// RGB with no padding is given as grey, with a column for each sample. STRIDE is then 3, and otherwise 1.
#include "separable.h"

// The host keeps span + 2 × radius × STRIDE within LINE_PIXELS. The last block of a line reads past its end.
#define OVERRUN (BLOCK_ALONG * PIXELS)

INLINE bool has_undecided(global const pixel *band, int width, int rows, int left, int right)
{
    mask found = 0;
    for (int row = 0; row < rows; row++)
        for (int x = left; x < right; x += PIXELS) {
            // Nothing past `right` is read, because another work-item may be writing there.
            found |= load_near(band + row * width, x, right) == UNDECIDED;
        }
    return any_lane(found & IS_ALPHA);
}

// Columns `from` to `to` of the rows that start at `starts`. Column `from` goes to the start of each line.
INLINE void blur_down(global const pixel *src, int width, const int *starts, const float *weights,
                      int taps, int from, int to, single *lines, int pitch)
{
    if (to - from < PIXELS) {
        for (int n = 0; n < BLOCK; n++) {
            samples sum = 0.0f;
            for (int k = 0; k < taps; k++)
                sum += weights[k] * times_alpha(load_near(src + starts[n + k], from, width));
            ((loose_samples *)(lines + n * pitch))->all = sum;
        }
        return;
    }
    for (int next = from; next < to; next += PIXELS) {
        const int x = lesser(next, to - PIXELS);
        // The band above has left all but the last rows in the cache.
        UNROLLED for (int n = 0; n < BLOCK; n++) PREFETCH(src + x + starts[taps - 1 + n], 256);
        ZEROED(sums, BLOCK);
#define WEIGHT_DOWN(k) weights[k]
#define INPUT_DOWN(k) times_alpha(load(src + x + starts[k]))
        CONVOLVE_BLOCK(sums, taps, WEIGHT_DOWN, INPUT_DOWN);
        UNROLLED for (int n = 0; n < BLOCK; n++)
            ((loose_samples *)(lines + n * pitch + x - from))->all = sums[n];
    }
}

// Adds every tap to the BLOCK_ALONG vectors of `sums`. Packed RGB takes its taps in the same order as padded
// RGB, so that the two round alike.
INLINE void add_taps(samples *sums, const single *line, const float *weights, int taps)
{
#define INPUTS_OF_TAP(k) ((const loose_samples *)(line + (k) * STRIDE))
#if VECTOR == 8
    // With 16 registers, more sums gain more than a sliding window. Taps that are 8 apart share most inputs.
    const int apart = LANES * STRIDE;
    for (int first = 0; first < taps; first += 16)
        NOT_UNROLLED for (int k = first; k < lesser(first + 8, taps); k++) {
            if (k + 8 >= taps) {
                UNROLLED for (int n = 0; n < BLOCK_ALONG; n++) sums[n] += weights[k] * INPUTS_OF_TAP(k)[n].all;
                continue;
            }
            UNROLLED for (int n = 0; n < BLOCK_ALONG + apart; n++) {
                if (n >= apart) sums[n - apart] += weights[k + 8] * INPUTS_OF_TAP(k)[n].all;
                if (n < BLOCK_ALONG) sums[n] += weights[k] * INPUTS_OF_TAP(k)[n].all;
            }
        }
#elif STRIDE == 3
    for (int phase = 0; phase < VECTOR / 4; phase++)
        NOT_UNROLLED for (int k = phase; k < taps; k += VECTOR / 4)
            UNROLLED for (int n = 0; n < BLOCK_ALONG; n++) sums[n] += weights[k] * INPUTS_OF_TAP(k)[n].all;
#else
    // Taps that lie a whole vector apart can share their inputs. BLOCK_ALONG is BLOCK here.
    for (int phase = 0; phase < PIXELS && phase < taps; phase++) {
#define WEIGHT_ALONG(k) weights[phase + (k) * PIXELS]
#define INPUT_ALONG(k) INPUTS_OF_TAP(phase)[k].all
        CONVOLVE_BLOCK(sums, (taps - phase + PIXELS - 1) / PIXELS, WEIGHT_ALONG, INPUT_ALONG);
    }
#endif
}

// In place: `line` starts a radius before the first of `count` results, and then starts with it.
INLINE void blur_along(single *line, int count, const float *weights, int taps)
{
    for (int x = 0; x < count; x += BLOCK_ALONG * PIXELS) {
        ZEROED(sums, BLOCK_ALONG);
        add_taps(sums, line + x, weights, taps);
        UNROLLED for (int n = 0; n < BLOCK_ALONG; n++) ((loose_samples *)(line + x))[n].all = sums[n];
    }
}

// With `mend`, only the pixels that the coarse grid has left undecided in `dst` are written.
NO_AUTO_VECTORISE
kernel void blur_bands(global const pixel *src, global pixel *dst, int width, int height,
                       int radius, float2 bell, float2 sharpen, int span, int mend)
{
    const int left = get_global_id(0) * span, right = lesser(left + span, width);
    const int top = get_global_id(1) * BLOCK, rows = lesser(BLOCK, height - top), taps = 2 * radius + 1;
    if (mend && !has_undecided(dst + top * width, width, rows, left, right)) return;

    samples weight_vectors[MAX_TAPS / VECTOR + 1];
    for (int k = 0; k < taps; k += VECTOR)
        weight_vectors[k / VECTOR] = WEIGHT(bell, CONVERTED(float, lane_numbers() + (k - radius)));
    const float *weights = (const float *)weight_vectors;
    int starts[MAX_TAPS + BLOCK];
    for (int k = 0; k < taps + BLOCK; k++) starts[k] = nearest_index(top - radius + k, height) * width;

    // An odd number of vectors to a line spreads the lines over the cache's sets.
    samples storage[BLOCK * ((LINE_PIXELS + OVERRUN) / PIXELS + 2)];
    const int reach = radius * STRIDE, first = left - reach, length = right - left + 2 * reach + OVERRUN;
    const int pitch = ((length + PIXELS - 1) / PIXELS | 1) * PIXELS;
    const int from = greater(first, 0), to = lesser(right + reach, width);
    single *lines = (single *)storage;
    blur_down(src, width, starts, weights, taps, from, to, lines + (from - first), pitch);

    for (int row = 0; row < rows; row++) {
        single *line = lines + row * pitch;
        UNROLLED for (int n = 0; n < STRIDE; n++) {
            const single first_pixel = line[from - first + n], last_pixel = line[to - first - STRIDE + n];
            for (int i = n; i < from - first; i += STRIDE) line[i] = first_pixel;
            for (int i = to - first + n; i < length; i += STRIDE) line[i] = last_pixel;
        }
        blur_along(line, right - left, weights, taps);

        const int start = (top + row) * width;
        for (int x = left; x < right; x += PIXELS) {
            PREFETCH(dst + start + width + x, 0);
            const samples sum = ((const loose_samples *)(line + x - left))->all;
            samples result = finished(sum, src + start, x, width, taps, sharpen);
            if (BITS == 8 && HAS_ALPHA && mend) {
                const samples known = load_near(dst + start, x, right);
                result = alpha_of(known) == UNDECIDED ? result : known;
            }
            store(dst + start + x, result, right - x);
        }
    }
}
