#version 330 core
// Shows the texture pixel for pixel. The host may define CHECKERBOARD and GRID: software GL runs both
// sides of every branch, so what is not needed is left out of the program.
uniform sampler2D picture;
uniform vec2 scrolled;    // How far the texture starts into the picture, less whole squares of the checkerboard.
uniform float square;     // The side of a square of the checkerboard.
uniform vec4 cells;       // Texel (x, y) lies in the picture's pixel floor((x, y) * cells.xy + cells.zw).
in vec2 place;
out vec4 colour;

void main()
{
    vec2 at = floor(place);
    vec4 texel = texelFetch(picture, ivec2(at), 0);
#ifdef CHECKERBOARD
    ivec2 tile = ivec2((at + scrolled) / square);
    vec3 shown = mix(vec3(((tile.x ^ tile.y) & 1) == 0 ? 0.42 : 0.30), texel.rgb, texel.a);
#else
    vec3 shown = texel.rgb * texel.a;
#endif
#ifdef GRID
    if (floor(at * cells.xy + cells.zw) != floor((at - 1.0) * cells.xy + cells.zw))
        shown = mix(shown, vec3(dot(shown, vec3(1.0 / 3.0)) > 0.25 ? 0.0 : 1.0), 0.18);
#endif
    colour = vec4(shown, 1.0);
}
