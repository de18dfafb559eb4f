"""Numbers about the picture: pixel values, the histogram, and a line or a box."""
