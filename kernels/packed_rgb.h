// wide.h's load_colour and store_words on a CPU, for RGB that has three samples of SRC_BITS to a pixel.
// Neither touches a byte outside the picture, which may be a program's own array.
#include "wide.h"

#if SRC_BITS == 8
#define PACKED_SAMPLE uchar
#elif SRC_BITS == 16
#define PACKED_SAMPLE ushort
#else
#define PACKED_SAMPLE uint
#endif

INLINE colour load_packed_rgb(global const uchar *picture, whole index)
{
    whole words[4];
#if SRC_BITS == 8
    // A word holds one byte too many: the byte before the pixel, or for the first pixel the byte after.
    const whole has_before = index > 0;
    const lanes at = {3 * index + has_before};
    gather_loose(picture, at.lane, 1, words);
    words[0] >>= has_before & 8;
#elif SRC_BITS == 16
    const lanes at = {6 * index};
    gather_loose(picture, at.lane, 1, words);
    gather_loose(picture + 2, at.lane, 1, words + 1);
    words[1] >>= 16;
#else
    const lanes at = {12 * index};
    gather_loose(picture, at.lane, 2, words);
    gather_loose(picture + 8, at.lane, 1, words + 2);
#endif
    return colour_of(words, 3, SRC_BITS);
}

INLINE void store_packed_rgb(global uchar *picture, int index, int count, const lanes *words)
{
    union { lanes words[4]; JOIN(PACKED_SAMPLE, 16) fours[RUN_WIDTH / 4]; } padded;
    UNROLLED for (int n = 0; n < 4; n++) padded.words[n] = words[n];
    zip(padded.words, SRC_BITS / 8);
    global PACKED_SAMPLE *to = (global PACKED_SAMPLE *)picture + 3 * index;
    if (count >= RUN_WIDTH) {
        // Each store runs on into the next four pixels, but for the last.
        const int last = RUN_WIDTH / 4 - 1;
        UNROLLED for (int n = 0; n < last; n++) STORE_VECTOR(16, padded.fours[n].s01245689acdeffff, to + 12 * n);
        STORE_VECTOR(8, padded.fours[last].s01245689, to + 12 * last);
        STORE_VECTOR(4, padded.fours[last].sacde, to + 12 * last + 8);
    } else {
        PACKED_SAMPLE copy[4 * RUN_WIDTH];
        UNROLLED for (int n = 0; n < RUN_WIDTH / 4; n++) STORE_VECTOR(16, padded.fours[n], copy + 16 * n);
        for (int i = 0; i < 3 * count; i++) to[i] = copy[i + i / 3];
    }
}
