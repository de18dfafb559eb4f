#version 330 core

uniform sampler2D atlas;

in vec2 in_atlas;
in vec4 tint;

out vec4 fragment;

void main()
{
    fragment = tint * texture(atlas, in_atlas);
}
