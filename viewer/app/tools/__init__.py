"""What the mouse and the tools do. Nothing here draws, so it all works under `--bare`."""
