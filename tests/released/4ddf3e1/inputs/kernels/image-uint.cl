constant sampler_t s = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
kernel void f(read_only image2d_t src, write_only image2d_t dst)
{
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    const uint4 c = read_imageui(src, s, at);
    write_imageui(dst, at, (uint4)(255 - c.x, c.y / 2, c.z, c.w));
}
