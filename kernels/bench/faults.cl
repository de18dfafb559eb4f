// Compares what a kernel wrote in three runs. `first` and `shuffled` started from the same fill, and differ in
// the order of their work-items; `refilled` started from another fill. A pixel's faults are bits of `faults`.

enum { UNWRITTEN = 1, NOT_FINITE = 2, UNSTABLE = 4, STRAY_READ = 8 };

static inline uint bits_at(global const uchar *samples, int bytes, int i)
{
    return bytes == 1 ? samples[i] : bytes == 2 ? ((global const ushort *)samples)[i] : ((global const uint *)samples)[i];
}

// A compiler may round the vector and scalar forms of one expression differently.
static inline bool differ(uint a, uint b, bool is_float)
{
    if (a == b || !is_float) return a != b;
    const float x = as_float(a), y = as_float(b);
    if (!isfinite(x) || !isfinite(y)) return !(isnan(x) && isnan(y));
    return fabs(x - y) > 1e-6f * fmax(1.0f, fabs(x));
}

// `format` holds the channels, the bytes to a sample, and whether samples are floats. `strides` are in samples:
// from pixel to pixel, from row to row, from channel to channel, and to the first pixel.
kernel void find_faults(global const uchar *first, global const uchar *shuffled, global const uchar *refilled,
                        global uchar *faults, int width, int height, int4 format, int4 strides, uint2 fills)
{
    const int x = get_global_id(0), y = get_global_id(1), bytes = format.y;
    if (x >= width || y >= height) return;
    fills >>= 32 - 8 * bytes;
    uchar found = 0;
    for (int channel = 0; channel < format.x; channel++) {
        const int i = x * strides.x + y * strides.y + channel * strides.z + strides.w;
        const uint a = bits_at(first, bytes, i), b = bits_at(refilled, bytes, i);
        if (a == fills.x && b == fills.y) found |= UNWRITTEN;
        else if (differ(a, bits_at(shuffled, bytes, i), format.z)) found |= UNSTABLE;
        else if (format.z && !isfinite(as_float(a))) found |= NOT_FINITE;
        else if (differ(a, b, format.z)) found |= STRAY_READ;
    }
    faults[y * width + x] |= found;
}

// Gives each square of `dot` pixels a side all the faults that are in it. `size` is that of `faults`.
kernel void gather_faults(global const uchar *faults, global uchar *dots, int width, int height, int2 size, int dot)
{
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height) return;
    uchar found = 0;
    for (int row = y * dot; row < min((y + 1) * dot, size.y); row++)
        for (int column = x * dot; column < min((x + 1) * dot, size.x); column++)
            found |= faults[row * size.x + column];
    dots[y * width + x] = found;
}

// Paints faults on a colour picture of floats. `colours` has one for each bit; the lowest bit set wins.
// The faults, gathered from a picture of `size`, are stretched if a later filter has changed that.
kernel void paint_faults(global const float4 *src, global float4 *dst, int width, int height,
                         global const uchar *dots, int2 size, int dot, constant float4 *colours)
{
    const int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height) return;
    const int column = (long)x * size.x / width, row = (long)y * size.y / height;
    const int found = dots[row / dot * ((size.x + dot - 1) / dot) + column / dot];
    dst[y * width + x] = found ? colours[31 - clz(found & -found)] : src[y * width + x];
}
