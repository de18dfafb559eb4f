"""Users' kernels in the window: reloaded, timed and checked as they are saved."""
