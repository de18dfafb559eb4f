// A quick exp(-t) for the bilateral filter's weights: a cubic for exp(-t/16), raised to the sixteenth power.
#ifndef CLVIEW_BELL_H
#define CLVIEW_BELL_H

#define BELL_SCALE (1.0f / 16.0f)

// Turns `w` from BELL_SCALE × t into exp(-t). A NaN gives 0, and so does the far tail, before it can become
// denormal and slow.
#define TURN_TO_BELL(w)                                        \
    do {                                                       \
        w = 1.0f + w * (-1.0f + w * (0.497f - w * 0.149f));    \
        w = w > 0.25f ? w : 0.0f;                              \
        w *= w, w *= w, w *= w, w *= w;                        \
    } while (0)

#endif
