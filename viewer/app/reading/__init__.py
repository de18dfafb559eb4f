"""How the open clip is read, set live: a raw file's size and layout, and deinterlacing."""
