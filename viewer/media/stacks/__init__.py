"""Arrays with more axes than a picture has, read a plane at a time."""
