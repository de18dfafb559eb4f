// Sepia, as a host program with a file's own bytes would have it: 0 to 255, in blue, green, red order, and
// with each row padded to 4 bytes. The settings say so:  clview photo.jpg --filter examples/interleaved.cl
//
// @layout bgr
// @align 4
// @param stride = pitch

kernel void sepia(global const uchar *src, global uchar *dst, int width, int height, int stride)
{
    const int at = get_global_id(1) * stride + 3 * get_global_id(0);
    const float grey = 0.114f * src[at] + 0.587f * src[at + 1] + 0.299f * src[at + 2];
    vstore3(convert_uchar3_sat_rte(grey * (float3)(0.75f, 0.95f, 1.1f)), 0, dst + at);
}
