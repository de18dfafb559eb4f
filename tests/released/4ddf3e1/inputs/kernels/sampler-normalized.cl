kernel void f(read_only image2d_t src, write_only image2d_t dst, sampler_t s)
{
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    const float2 p = (convert_float2(at) + 3.5f) / convert_float2(get_image_dim(src));
    write_imagef(dst, at, read_imagef(src, s, p));
}
