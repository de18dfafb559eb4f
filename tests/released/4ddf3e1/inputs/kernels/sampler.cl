kernel void f(read_only image2d_t src, write_only image2d_t dst, sampler_t s, float step, float start)
{
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(dst, at, read_imagef(src, s, convert_float2(at) * step + start));
}
