// Writes a picture as the window shows it, in 8 bits.
//
// Defined by the host: SRC_CHANNELS, SRC_BITS, DST_CHANNELS, and what display.h needs.
#include "display.h"

NO_AUTO_VECTORISE
kernel void display(global const uchar *src, global const uchar *colormap, global const uchar *tables,
                    global uchar *dst, int width, int height, display_settings settings)
{
    FOR_EACH_RUN(x, y, width, height) {
        const whole columns = x + LANE_INDICES;
        colour c = load_colour(src, y * width + (columns < width ? columns : width - 1), SRC_CHANNELS, SRC_BITS);
        c = brightened(displayed(c, SRC_BITS, settings, colormap, tables), (real)255.0f);
        c.a *= 255.0f;
        store_colour(dst, y * width + x, width - x, c, DST_CHANNELS, 8);
    }
}
