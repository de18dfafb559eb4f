// A pattern in which no two channels, rows or columns agree, for GL to read back.
kernel void probe(write_only image2d_t dst)
{
    const int x = get_global_id(0), y = get_global_id(1);
    write_imagef(dst, (int2)(x, y), (float4)(7 * x, 13 * y, 3 * x + 5 * y, 255 - x - y) / 255.0f);
}
