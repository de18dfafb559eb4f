"""A photograph's tone and colour in the window: `adjust`, white balance, clipping and curves."""
