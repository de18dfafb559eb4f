// For wide Gaussians of 8-bit pictures: to a grid with a node at every fourth pixel, where the blur is cheap,
// and back. Both ways use the cubic B-spline, which is positive and lets little alias.
//
// `origin` is the pixel of the surface, above and left of it, where the first node lies.
#include "separable.h"

#define STEP 4

// The spline at 0 to 15 pixels past a point two nodes before its peak.
constant float SPLINE[4 * STEP] = {
    0 / 384.0f,   1 / 384.0f,   8 / 384.0f,   27 / 384.0f,
    64 / 384.0f,  121 / 384.0f, 184 / 384.0f, 235 / 384.0f,
    256 / 384.0f, 235 / 384.0f, 184 / 384.0f, 121 / 384.0f,
    64 / 384.0f,  27 / 384.0f,  8 / 384.0f,   1 / 384.0f,
};

// The value `phase` pixels past the second of four nodes.
#define BETWEEN(a, b, c, d, phase)                                                                   \
    (SPLINE[3 * STEP + (phase)] * (a) + SPLINE[2 * STEP + (phase)] * (b) + SPLINE[STEP + (phase)] * (c) \
     + SPLINE[phase] * (d))

// Alpha below 16 is the work of the Gaussian's far tail, or may be. The grid does not cut the tail off
// where the definition does, and dividing by so small an alpha would show the difference.
#define IS_FAINT(alpha) ((alpha) > 0.0f && (alpha) < 16.0f)
