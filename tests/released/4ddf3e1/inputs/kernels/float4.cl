kernel void f(global const float4 *src, global float4 *dst, int width, int height)
{
    const int x = get_global_id(0), y = get_global_id(1);
    const float4 c = src[y * width + width - 1 - x];
    dst[y * width + x] = (float4)(c.z, 1.0f - c.y, c.x, c.w);
}
