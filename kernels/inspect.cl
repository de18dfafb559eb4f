// Statistics of a picture. Both kernels read RGBA floats with white at 1.
//
// Each work-item takes `run` neighbouring pixels at a time: one on a GPU, so that reads coalesce, and many on a CPU.
#define FOR_EACH_PIXEL(i, count, run)                                                          \
    for (int first = get_global_id(0) * run; first < count; first += get_global_size(0) * run) \
        for (int i = first; i < min(first + run, count); i++)

#define BINS 256

// Adds to `counts`: BINS for red, then green, then blue. A value falls in bin (value - low) * scale.
// Values beyond the ends count in the end bins, and NaN in none.
kernel void histogram(global const float4 *pixels, int count, int run, float low, float scale, global uint *counts)
{
    // A work-group counts in local memory first, since flat areas would have all work-items queue for one global bin.
    local uint group_counts[3 * BINS];
    for (int i = get_local_id(0); i < 3 * BINS; i += get_local_size(0)) group_counts[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    FOR_EACH_PIXEL(i, count, run) {
        const float4 value = pixels[i];
        const int4 bin = convert_int4(fmin(fmax((value - low) * scale, 0.0f), (float)(BINS - 1)));
        if (!isnan(value.x)) atomic_inc(group_counts + bin.x);
        if (!isnan(value.y)) atomic_inc(group_counts + BINS + bin.y);
        if (!isnan(value.z)) atomic_inc(group_counts + 2 * BINS + bin.z);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int i = get_local_id(0); i < 3 * BINS; i += get_local_size(0))
        if (group_counts[i]) atomic_add(counts + i, group_counts[i]);
}

// Writes, for each work-item, the sum of its squared errors and its largest error, channel by channel.
// Equal infinities, and two NaNs, are no error; NaN against a number is an infinite one.
kernel void difference(global const float4 *a, global const float4 *b, int count, int run, global float4 *totals)
{
    float4 squares = 0.0f, largest = 0.0f;
    FOR_EACH_PIXEL(i, count, run) {
        const float4 p = a[i], q = b[i];
        float4 error = fabs(p - q);
        error = select(error, (float4)(INFINITY), isnan(error));
        error = select(error, (float4)(0.0f), (p == q) | (isnan(p) & isnan(q)));
        squares += error * error;
        largest = fmax(largest, error);
    }
    totals[2 * get_global_id(0)] = squares;
    totals[2 * get_global_id(0) + 1] = largest;
}
