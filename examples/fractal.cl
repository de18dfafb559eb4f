// A zoom into the Mandelbrot set, which starts again before floats run out of digits:
//     clview --new 1280x720 --filter examples/fractal.cl
//
// @param speed 0..3 = 0.7: How many times a second the view is halved.
// @param most 16..1024 = 256: The most steps that are tried for a pixel.

kernel void zoom(write_only image2d_t dst, float time, float speed, int most)
{
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    const float2 from_centre = (convert_float2(at) + 0.5f - 0.5f * convert_float2(get_image_dim(dst))) / get_image_height(dst);
    const float2 c = (float2)(-0.7436439f, 0.1318259f) + 3.0f * exp2(-fmod(speed * time, 13.0f)) * from_centre;

    float2 z = 0.0f;
    int steps = 0;
    for (; steps < most && dot(z, z) < 256.0f; steps++) z = (float2)(z.x * z.x - z.y * z.y, 2.0f * z.x * z.y) + c;

    // How far past the bound the last step went gives a fraction of a step, and so no bands.
    const float escape = steps + 4.0f - log2(log2(fmax(dot(z, z), 256.0f)));
    const float3 colour = 0.5f - 0.5f * cos(sqrt(escape) * 0.7f + (float3)(-0.6f, 0.0f, 0.7f));
    write_imagef(dst, at, (float4)(steps < most ? colour : (float3)(0.0f), 1.0f));
}
