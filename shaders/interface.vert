#version 330 core
// Dear ImGui's vertices, which are in pixels from the window's top left.

layout(location = 0) in vec2 position;
layout(location = 1) in vec2 atlas_position;
layout(location = 2) in vec4 colour;

uniform vec2 window_size;

out vec2 in_atlas;
out vec4 tint;

void main()
{
    in_atlas = atlas_position;
    tint = colour;
    gl_Position = vec4((position / window_size * 2.0 - 1.0) * vec2(1.0, -1.0), 0.0, 1.0);
}
