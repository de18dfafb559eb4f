// A streak towards the centre, to be asked why:  clview photo.jpg --filter examples/why.cl:talk=yes
//
// Press i and click a pixel. The window outlines the texels that its work-item read, and shows what it printed.
// Every other work-item's printf is silent there. Set talk only in the window: elsewhere, all would print.
//
// @param length 0..0.5 = 0.1: The streak, as a share of the way to the centre.
// @param talk no|yes = no: Print each sample.

constant sampler_t smooth = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

kernel void streak(read_only image2d_t src, write_only image2d_t dst, float length, int talk)
{
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    const float2 here = convert_float2(at) + 0.5f, centre = 0.5f * convert_float2(get_image_dim(src));
    float4 sum = 0.0f;
    for (int n = 0; n < 8; n++) {
        const float2 place = mix(here, centre, length * n / 7);
        const float4 colour = read_imagef(src, smooth, place);
        if (talk) printf("at %.1f, %.1f green is %.3f\n", place.x, place.y, colour.y);
        sum += colour;
    }
    write_imagef(dst, at, sum / 8);
}
