constant sampler_t s = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
kernel void f(read_only image2d_t src, write_only image2d_t dst, read_only image2d_t mask)
{
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(dst, at, fmin(read_imagef(src, s, at), read_imagef(mask, s, at)));
}
