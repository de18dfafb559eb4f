constant sampler_t s = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
kernel void f(read_only image2d_t src, write_only image2d_t dst)
{
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    const float4 c = read_imagef(src, s, at + (int2)(1, 0));
    write_imagef(dst, at, (float4)(c.z, c.x, 1.0f - c.y, c.w));
}
