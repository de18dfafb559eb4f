// From a picture's values to the colours that are shown for them, in the window and in an export alike.
//
// Defined by the host:
//   TRANSFORM   the colours go through a colour transform
//   COLORMAP    grey picks one of 256 colours first
#ifndef CLVIEW_DISPLAY_H
#define CLVIEW_DISPLAY_H

#include "colour_transform.h"

typedef struct {
    float black, gain;  // A stored value becomes (value - black) * gain.
    float exposure;     // Multiplies the light, within the colour transform.
    float no_data;      // The stored value that marks a pixel as missing, if `has_no_data`.
    int has_no_data;
    int channel;        // The channel to show as grey, or -1.
} display_settings;

INLINE colour chosen(whole condition, colour yes, colour no)
{
    return (colour){condition ? yes.r : no.r, condition ? yes.g : no.g, condition ? yes.b : no.b,
                    condition ? yes.a : no.a};
}

INLINE colour one_channel(colour c, int channel, float opaque)
{
    const real v = channel == 0 ? c.r : channel == 1 ? c.g : channel == 2 ? c.b : c.a;
    return channel < 0 ? c : (colour){v, v, v, (real)opaque};
}

// Resampling may round the mark a little.
INLINE whole is_missing(real v, float mark)
{
    return isnan(mark) ? v != v : (v == mark) | (magnitude(v - mark) < fabs(mark) * 2e-6f);
}

// `stored` has white at full_scale(bits), and the result at 1. A missing pixel is transparent.
INLINE colour displayed(colour stored, int bits, display_settings settings, global const uchar *colormap,
                        global const uchar *tables)
{
    const float scale = 1.0f / full_scale(bits);
    const bool is_alpha = settings.channel == 3;
    const float black = is_alpha ? 0.0f : settings.black, gain = is_alpha ? scale : settings.gain;
    const colour v = one_channel(stored, settings.channel, full_scale(bits));
    colour c = {(v.r - black) * gain, (v.g - black) * gain, (v.b - black) * gain, v.a * scale};
    if (COLORMAP) {
        c = load_colour(colormap, CAST(int, lesser_of(within_unit(c.r) * 256.0f, 255.0f)), 3, 32);
        c.a = v.a * scale;
    }
    if (TRANSFORM) c = transformed(c, tables, settings.exposure);
    if (bits == 32) {
        const whole is_infinite = (magnitude(v.r) == INFINITY) | (magnitude(v.g) == INFINITY) | (magnitude(v.b) == INFINITY);
        c = chosen(is_infinite, uniform_colour((float4)(0.0f, 1.0f, 1.0f, 1.0f)), c);
        c = chosen((v.r != v.r) | (v.g != v.g) | (v.b != v.b), uniform_colour((float4)(1.0f, 0.0f, 1.0f, 1.0f)), c);
    }
    if (settings.has_no_data) {
        const float mark = settings.no_data;
        c = chosen(is_missing(v.r, mark) & is_missing(v.g, mark) & is_missing(v.b, mark), uniform_colour((float4)0.0f), c);
    }
    return c;
}

#endif
