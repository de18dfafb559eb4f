// Twists the middle of the picture. An image kernel:  clview photo.jpg --filter examples/swirl.cl
//
// @param turns -2..2 = 0.5: How far the centre is turned.
// @param radius 0.05..1 = 0.9: The share of the shorter side that is twisted.

constant sampler_t smooth = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

kernel void swirl(read_only image2d_t src, write_only image2d_t dst, float turns, float radius)
{
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    const float2 centre = 0.5f * convert_float2(get_image_dim(src));
    const float2 from_centre = convert_float2(at) + 0.5f - centre;

    const float nearness = fmax(1.0f - length(from_centre) / (radius * fmin(centre.x, centre.y)), 0.0f);
    const float angle = 2.0f * M_PI_F * turns * nearness * nearness;
    const float2 turned = cos(angle) * from_centre + sin(angle) * (float2)(-from_centre.y, from_centre.x);
    write_imagef(dst, at, read_imagef(src, smooth, centre + turned));
}
