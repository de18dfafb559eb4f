// Conway's Life on a torus. The mouse sows new cells:  clview --new 640x360 --filter examples/living.cl
//
// `previous` is this filter's last result. A cell lives while its red is 255, and leaves a blue trail.
//
// @param density 0..1 = 0.3: The share of cells that live at the start.
// @param brush 0..40 = 6: How far from the mouse cells are sown.

// Noise from 0 to 1 that depends on the place and the frame alone, so that every export is the same.
float noise(int x, int y, int frame)
{
    uint bits = x * 0x9E3779B1u ^ y * 0x85EBCA77u ^ frame * 0xC2B2AE3Du;
    bits = (bits ^ bits >> 16) * 0x7FEB352Du;
    bits = (bits ^ bits >> 15) * 0x846CA68Bu;
    return (bits >> 8) / 16777216.0f;
}

kernel void generation(global const uchar4 *previous, global uchar4 *dst, int width, int height, int frame,
                       float2 mouse, float density, float brush)
{
    const int x = get_global_id(0), y = get_global_id(1);
    const uchar4 self = previous[y * width + x];
    int living = 0;
    for (int j = -1; j <= 1; j++)
        for (int i = -1; i <= 1; i++)
            living += previous[(y + j + height) % height * width + (x + i + width) % width].x == 255;

    bool lives = living == 3 || (living == 4 && self.x == 255);
    // The mouse is at (0, 0) in an export, and until it first comes over the picture.
    if (frame == 0 || (mouse.x != 0 && distance(mouse, (float2)(x, y)) < brush)) lives = noise(x, y, frame) < density;
    dst[y * width + x] = lives ? (uchar4)(255) : (uchar4)(self.x / 3, self.y * 2 / 3, self.z * 7 / 8, 255);
}
