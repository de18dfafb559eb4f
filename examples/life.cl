// One generation of Conway's Life on a torus, for life.py. A cell is 255 while it lives, and fades after.

kernel void generation(global const uchar *cells, global uchar *next, int width, int height)
{
    const int x = get_global_id(0), y = get_global_id(1);
    int alive = 0;
    for (int j = -1; j <= 1; j++)
        for (int i = -1; i <= 1; i++) alive += cells[(y + j + height) % height * width + (x + i + width) % width] == 255;
    const uchar self = cells[y * width + x];
    next[y * width + x] = alive == 3 || (alive == 4 && self == 255) ? 255 : self * 3 / 4;
}
