// Convolves each channel with a square of weights. This is true convolution, not correlation: one bright
// pixel becomes the weights as they are written. Alpha is left alone.
//
// @param weights list square = 0 -1 0 -1 5 -1 0 -1 0: The weights, row by row from the top.
// @param scale -4..4 = 1: Multiplies the result.
// @param offset -1..1 = 0: Is added last; 0.5 shows negative results. White is 1.
// @param normalize no|yes = no: Divide the weights by their sum, unless that is 0.
// @reach (sqrt(count(weights)) - 1) / 2
// @menu Detail
// @tuned stencils.convolve
#include "pixel.h"

kernel void convolve(global const pixel *src, global pixel *dst, int width, int height,
                     global const float *weights, int weights_count, float scale, float offset, int normalize)
{
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height) return;
    const int radius = (int)(0.5f * sqrt((float)weights_count));
    float4 sum = 0.0f;
    float total = 0.0f, magnitude = 0.0f;
    for (int j = -radius; j <= radius; j++)
        for (int i = -radius; i <= radius; i++) {
            const float weight = *weights++;
            if (weight == 0.0f) continue;
            sum += weight * rgba_at(src, width, height, x - i, y - j);
            total += weight;
            magnitude += fabs(weight);
        }
    // Decimal weights that cancel leave a rounding error, not 0.
    if (normalize && fabs(total) > 1e-6f * magnitude) sum /= total;
    dst[y * width + x] = from_rgba((float4)(scale * sum.xyz + offset, to_rgba(src[y * width + x]).w));
}
