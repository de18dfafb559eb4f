"""Numbers about the picture: pixel values, the histogram and differences."""
