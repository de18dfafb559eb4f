// Statistics of a picture. The kernels read RGBA floats with white at 1.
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

// A value in the file's own units. `peak` is white in an integer picture, and 0 in a float picture.
static float4 stored(float4 value, float peak) { return peak > 0.0f ? rint(value * peak) : value; }

// A pixel with no data becomes NaN. A `no_data` of NaN matches no pixel.
static float4 measured(float4 pixel, float peak, float no_data)
{
    const float4 value = stored(pixel, peak);
    return all(value.xyz == no_data) ? (float4)NAN : value;
}

// Kahan's summation. A plain float sum of a few thousand squares is already wrong in its fifth digit.
static void add(float4 *total, float4 *lost, float4 term)
{
    const float4 corrected = term - *lost, sum = *total + corrected;
    *lost = (sum - *total) - corrected;
    *total = sum;
}

// Writes six float4 for each work-item, over its finite samples, channel by channel: their count; a pivot,
// which is one of them; the sum and the sum of squares about the pivot; their minimum and their maximum.
kernel void statistics(global const float4 *pixels, int count, int run, float peak, float no_data,
                       global float4 *totals)
{
    float4 counted = 0.0f, pivot = 0.0f, sum = 0.0f, squares = 0.0f, least = INFINITY, most = -INFINITY;
    float4 lost_from_sum = 0.0f, lost_from_squares = 0.0f;
    FOR_EACH_PIXEL(i, count, run) {
        const float4 value = measured(pixels[i], peak, no_data);
        const int4 is_finite = isfinite(value);
        pivot = is_finite & (counted == 0.0f) ? value : pivot;
        const float4 deviation = is_finite ? value - pivot : 0.0f;
        counted += is_finite ? (float4)1.0f : 0.0f;
        add(&sum, &lost_from_sum, deviation);
        add(&squares, &lost_from_squares, deviation * deviation);
        least = is_finite & (value < least) ? value : least;
        most = is_finite & (value > most) ? value : most;
    }
    totals += 6 * get_global_id(0);
    totals[0] = counted, totals[1] = pivot, totals[2] = sum, totals[3] = squares, totals[4] = least, totals[5] = most;
}

// Copies the pixels at places[first] to places[first + count - 1], which lie in the region `rect`.
kernel void pick(global const float4 *pixels, int4 rect, global const int2 *places, int first, int count, float peak,
                 float no_data, global float4 *values)
{
    const int i = first + get_global_id(0);
    if (i < first + count)
        values[i] = measured(pixels[(places[i].y - rect.y) * rect.z + places[i].x - rect.x], peak, no_data);
}
