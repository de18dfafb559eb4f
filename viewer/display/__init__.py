"""Windows, OpenGL and sharing: the only package that tells shared from copied."""
