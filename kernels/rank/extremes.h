// Erosion and dilation are one filter: it keeps the LOWEST of two samples, or else the highest.
//
// Down the picture, rows are cut into blocks as high as the window. A window then holds the end of one block
// and the start of the next, so running extremes in both directions give it in three steps (van Herk, 1992).
// Along a row, each round doubles the span that a sample stands for.
#include "order.h"

#if LOWEST
#define EXTREME(a, b) (TO_KEY(a) < TO_KEY(b) ? (a) : (b))
#else
#define EXTREME(a, b) (TO_KEY(a) < TO_KEY(b) ? (b) : (a))
#endif

// Each round reaches `step` further, until the span is the window.
#define FOR_EACH_DOUBLING(step, size) \
    for (int span = 1, step; (step = LESSER(span, (size) - span)) > 0; span += step)
