// filters/adjust.cl on a CPU's vectors. The host defines CHANNELS and BITS.
#include "tone/runs.h"

INLINE real decoded(real v)
{
    return v <= 0.04045f ? v * (1.0f / 12.92f) : power_of_two(2.4f * binary_log((v + 0.055f) * (1.0f / 1.055f)));
}

INLINE real encoded(real v)
{
    return v <= 0.0031308f ? v * 12.92f : 1.055f * power_of_two(binary_log(v) * (1.0f / 2.4f)) - 0.055f;
}

INLINE real luminance(real r, real g, real b) { return 0.2126f * r + 0.7152f * g + 0.0722f * b; }

#define EACH_CHANNEL(function, c) (colour){function(c.r), function(c.g), function(c.b), c.a}

// A work-item takes a row. `gains` are the white balance times the exposure, and `slope` is 2 ^ contrast.
NO_AUTO_VECTORISE
kernel void adjust(global const uchar *src, global uchar *dst, int width, int is_linear, float4 gains, float slope,
                   float highlights, float shadows, float saturation)
{
    const int start = get_global_id(0) * width;
    const float white = full_scale(BITS);
    for (int x = 0; x < width; x += RUN_WIDTH) {
        const colour own = load_run(src, start + x, width - x);
        colour c = EACH_CHANNEL((1.0f / white) *, own);
        if (!is_linear) c = EACH_CHANNEL(decoded, c);
        c = (colour){c.r * gains.x, c.g * gains.y, c.b * gains.z, c.a};

        if (slope != 1.0f || highlights != 0.0f || shadows != 0.0f) {
            real light = luminance(magnitude(c.r), magnitude(c.g), magnitude(c.b));
            light = CLAMPED(light, 1e-6f, 1e18f);
            const real stops = binary_log(light * (1.0f / 0.18f)), square = light * light;
            const real lift = (2.0f * shadows * 0.06f * 0.06f) / (0.06f * 0.06f + square) +
                              1.5f * highlights * square / (square + 0.5f * 0.5f);
            const real gain = power_of_two((stops + lift) * slope - stops);
            c = EACH_CHANNEL(gain *, c);
        }
        const real grey = luminance(c.r, c.g, c.b);
        c = (colour){c.r + saturation * (c.r - grey), c.g + saturation * (c.g - grey), c.b + saturation * (c.b - grey), c.a};

        if (!is_linear) c = EACH_CHANNEL(encoded, c);
        if (CHANNELS <= 2) c.r = LUMA(c.r, c.g, c.b);
        c = EACH_CHANNEL(white *, c);
        if (BITS == 32) {
            const whole is_finite = (magnitude(own.r) < INFINITY) & (magnitude(own.g) < INFINITY) & (magnitude(own.b) < INFINITY);
            c = (colour){is_finite ? c.r : own.r, is_finite ? c.g : own.g, is_finite ? c.b : own.b, c.a};
        }
        store_colour(dst, start + x, width - x, c, CHANNELS, BITS);
    }
}
