// What clview's kernels ask of a driver, in small: viewer/runtime/self_test.py knows the right answers.
// A compiler that targets another processor than its library does passes wide vectors in the wrong registers.
kernel void vectors(global const uchar *src, global uchar *dst)
{
    const int i = get_global_id(0);
    const uchar16 bytes = vload16(i, src);
    const float16 levels = convert_float16(min(bytes, (uchar16)200));
    const float8 low = floor(sqrt(levels.lo + 0.5f)), high = exp2(fmod(levels.hi, 7.0f));
    const long16 fixed = (convert_long16(levels) << 32) + 0x80000000L;
    const float16 sum = mad((float16)(low, high), (float16)2.0f, convert_float16(convert_int16(fixed >> 33)));
    vstore16(convert_uchar16_sat_rte(sum), i, dst);
}

// Work-groups are of one to sixteen work-items.
kernel void groups(global const uchar *src, global int *total)
{
    local int values[16];
    const int own = get_local_id(0), next = (own + 1) % get_local_size(0);
    values[own] = src[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(total, values[next]);
}
