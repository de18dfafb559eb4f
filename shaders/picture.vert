#version 330 core
// A rectangle that fills the viewport, from four vertices with no attributes.
uniform vec2 size;
// From the top left, in pixels. Mesa 22 leaves gl_FragCoord upside down after a change of framebuffer.
out vec2 place;

void main()
{
    vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1);
    place = corner * size;
    gl_Position = vec4((corner * 2.0 - 1.0) * vec2(1.0, -1.0), 0.0, 1.0);
}
