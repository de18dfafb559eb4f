// Squared error, largest error and SSIM between one plane of two pictures, in a single pass.
//
// SSIM is the kind that video encoders report: the mean over 8 x 8 windows, 4 samples apart, each of
// which is 2 x 2 blocks of 4 x 4. The kernel works on the sum and the difference of the two planes. In
// those terms 1 - SSIM has no cancellation, so floats are enough, and equal planes give exactly 1.
//
// A_BYTES, B_BYTES  the size of each plane's elements, as in yuv.h; or 8 or 16, for wide pixels
// IS_FLOAT          both planes hold floats
// TILE_WIDTH, TILE_HEIGHT  the blocks that a work-item takes
#include "yuv/yuv.h"

#if RUN_WIDTH == 1
#define EVENS(left, right) (left)
#define ODDS(left, right) (right)
#else
#define EVENS(left, right) (real)((left).even, (right).even)
#define ODDS(left, right) (real)((left).odd, (right).odd)
#endif

#define LARGER(p, q) ((p) > (q) ? (p) : (q))

// The total of some samples, and the sum of their squares. Floats may lie far from 0, so their squares are
// taken about their mean. Integers' are taken about 0, which is quicker, until `centred`.
typedef struct { real total, scatter; } moments;
// The moments of a + b and of a - b, over the same samples.
typedef struct { moments sum, error; } patch;
// A row of patches in memory, with room for the neighbours of the last run.
typedef struct { float field[4][TILE_WIDTH + 2 * RUN_WIDTH]; } patch_row;

// `halvings` repeats the samples of a plane that is coarser than the other.
typedef struct { component samples; int2 halvings; } plane;
typedef struct { plane a, b; float b_gain; int2 size; } plane_pair;
typedef struct { real squares; whole largest; } errors;

// Two groups of `count` samples each, as one (Chan's formula).
INLINE moments pooled(moments p, moments q, int count)
{
    const real gap = p.total - q.total, scatter = p.scatter + q.scatter;
    return (moments){p.total + q.total, IS_FLOAT ? scatter + gap * gap * (0.5f / count) : scatter};
}

INLINE moments moments_of(const real *v)
{
    const real total = v[0] + v[1] + (v[2] + v[3]), origin = IS_FLOAT ? 0.25f * total : (real)0.0f;
    const real p = v[0] - origin, q = v[1] - origin, r = v[2] - origin, s = v[3] - origin;
    return (moments){total, p * p + q * q + r * r + s * s};
}

INLINE moments centred(moments m, int count)
{
    return (moments){m.total, IS_FLOAT ? m.scatter : m.scatter - m.total * m.total * (1.0f / count)};
}

INLINE patch joined(patch p, patch q, int count)
{
    return (patch){pooled(p.sum, q.sum, count), pooled(p.error, q.error, count)};
}

// Joins each two neighbouring lanes of two runs, which leaves one run.
INLINE patch folded(patch left, patch right, int count)
{
#define PICK(lanes, of) {lanes(left.of.total, right.of.total), lanes(left.of.scatter, right.of.scatter)}
    return joined((patch){PICK(EVENS, sum), PICK(EVENS, error)}, (patch){PICK(ODDS, sum), PICK(ODDS, error)}, count);
}

INLINE real value_of(whole bits) { return IS_FLOAT ? AS_REAL(bits) : CAST(float, bits); }

INLINE real gathered(plane p, whole x, int y, int bytes)
{
    const component c = p.samples;
    const int words = bytes > 4 ? bytes / 4 : 1;
    const whole index = ((y >> p.halvings.y) * c.pitch + (x >> p.halvings.x)) * words + c.shift / 32;
    return value_of((gather(c.plane, index, bytes / words) >> (c.shift % 32)) & c.mask);
}

// The run at (x, y), with 0 beyond the plane. `is_plain` promises a whole run, with no halvings.
INLINE real run_at(plane p, int x, int y, int2 size, int bytes, bool is_plain)
{
    const component c = p.samples;
    global const uchar *start = c.plane + (y * c.pitch + x) * bytes;
    if (is_plain && bytes == 1) return value_of(CAST(int, LOAD_RUN(start)));
    if (is_plain && bytes == 2)
        return value_of((CAST(int, LOAD_RUN((global const ushort *)start)) >> c.shift) & c.mask);
    if (is_plain && bytes == 4) return value_of((LOAD_RUN((global const int *)start) >> c.shift) & c.mask);
    if (y >= size.y) return (real)0.0f;
    const whole xs = x + LANE_INDICES;
    return xs < size.x ? gathered(p, within(xs, size.x), y, bytes) : (real)0.0f;
}

// A patch for each column of 4 samples in the run at (x, y).
INLINE patch columns_at(plane_pair pair, int x, int y, bool is_plain, errors *found)
{
    real sum[4], error[4];
    UNROLLED for (int row = 0; row < 4; row++) {
        real a = run_at(pair.a, x, y + row, pair.size, A_BYTES, is_plain);
        real b = run_at(pair.b, x, y + row, pair.size, B_BYTES, is_plain);
#if IS_FLOAT
        // Two NaNs, or equal infinities, count as two zeros. Any other NaN is an infinite error.
        const whole is_void = ((a != a) & (b != b)) | ((a == b) & (magnitude(a) == INFINITY));
        sum[row] = is_void ? (real)0.0f : a + b;
        error[row] = is_void ? (real)0.0f : a - b;
        error[row] = error[row] != error[row] ? (real)INFINITY : error[row];
#else
        sum[row] = a + b * pair.b_gain;
        error[row] = a - b * pair.b_gain;
#endif
        // Floats above 0 are ordered as their bits are, and a comparison of integers is the quicker.
        found->largest = LARGER(found->largest, AS_WHOLE(magnitude(error[row])));
    }
    found->squares += error[0] * error[0] + error[1] * error[1] + error[2] * error[2] + error[3] * error[3];
    return (patch){moments_of(sum), moments_of(error)};
}

#if A_BYTES == 1 && B_BYTES == 1 && RUN_WIDTH == 16 && defined(__AVX512BW__)
#define PAIRWISE_DOT __builtin_ia32_pmaddwd512
#elif A_BYTES == 1 && B_BYTES == 1 && RUN_WIDTH == 8 && defined(__AVX2__)
#define PAIRWISE_DOT __builtin_ia32_pmaddwd256
#endif

#ifdef PAIRWISE_DOT
typedef short halves __attribute__((ext_vector_type(2 * RUN_WIDTH)));

// blocks_at for plain bytes on x86, in a third of the instructions: a lane's 4 bytes are one row of its
// block, so nothing is shuffled, and one instruction squares and adds two samples.
INLINE patch byte_blocks_at(plane_pair pair, int x, int y, errors *found)
{
    const component p = pair.a.samples, q = pair.b.samples;
    halves sums = (short)0, differences = (short)0, largest = (short)0;
    whole sum_squares = 0, error_squares = 0;
    UNROLLED for (int row = y; row < y + 4; row++) {
        halves a, b;  // Twice as wide as OpenCL's widest vector, so LOAD_VECTOR has no type for them.
        __builtin_memcpy(&a, p.plane + row * p.pitch + x, sizeof a);
        __builtin_memcpy(&b, q.plane + row * q.pitch + x, sizeof b);
        UNROLLED for (short shift = 0; shift < 16; shift += 8) {
            const halves a_byte = a >> shift & (short)255, b_byte = b >> shift & (short)255;
            const halves sum = a_byte + b_byte, error = a_byte - b_byte, distance = LARGER(error, -error);
            sums += sum, differences += error, largest = LARGER(largest, distance);
            sum_squares += PAIRWISE_DOT(sum, sum), error_squares += PAIRWISE_DOT(error, error);
        }
    }
    const whole low = AS_WHOLE(largest) & 0xffff, high = AS_WHOLE(largest) >> 16;
    *found = (errors){value_of(error_squares), AS_WHOLE(value_of(LARGER(low, high)))};
    return (patch){{value_of(PAIRWISE_DOT(sums, (halves)1)), value_of(sum_squares)},
                   {value_of(PAIRWISE_DOT(differences, (halves)1)), value_of(error_squares)}};
}
#endif

// A patch for each of the RUN_WIDTH blocks from (x, y) on, in samples.
INLINE patch blocks_at(plane_pair pair, int x, int y, bool is_plain, errors *found)
{
#ifdef PAIRWISE_DOT
    if (is_plain) return byte_blocks_at(pair, x, y, found);
#endif
#define COLUMNS(run) columns_at(pair, x + run * RUN_WIDTH, y, is_plain, found)
    const patch left = folded(COLUMNS(0), COLUMNS(1), 4), right = folded(COLUMNS(2), COLUMNS(3), 4);
    return folded(left, right, 8);
}

INLINE patch load_patches(patch_row *row, int i)
{
#define FIELD(n) LOAD_RUN(row->field[n] + i)
    return (patch){{FIELD(0), FIELD(1)}, {FIELD(2), FIELD(3)}};
}

INLINE void store_patches(patch_row *row, int i, patch p)
{
    STORE_RUN(p.sum.total, row->field[0] + i);
    STORE_RUN(p.sum.scatter, row->field[1] + i);
    STORE_RUN(p.error.total, row->field[2] + i);
    STORE_RUN(p.error.scatter, row->field[3] + i);
}

// 1 - SSIM of a window. `stabilisers` are SSIM's C1 and C2, on the scale of totals and of scatters.
INLINE real dissimilarity(patch window, float2 stabilisers)
{
    window = (patch){centred(window.sum, 64), centred(window.error, 64)};
    const real level = window.sum.total * window.sum.total, shift = window.error.total * window.error.total;
    const real luminance = 2.0f * shift / (level + shift + 2.0f * stabilisers.x);
    const real structure = 2.0f * window.error.scatter
                           / (window.sum.scatter + window.error.scatter + 2.0f * stabilisers.y);
    const real loss = luminance + structure - luminance * structure;
    return loss == loss ? loss : (real)1.0f;
}

// Writes (sum of squared errors, largest error, sum of 1 - SSIM, 0) for each work-item, from
// totals[first] on. Only the first `owned` blocks count: the rest of `size` is a halo, for their windows.
NO_AUTO_VECTORISE
kernel void fidelity(global const uchar *a, int4 a_form, global const uchar *b, int4 b_form, int4 halvings,
                     float b_gain, int2 size, int2 owned, float2 stabilisers, global float4 *totals, int first)
{
    const int left = get_global_id(0) * TILE_WIDTH, top = get_global_id(1) * TILE_HEIGHT;
    if (left >= owned.x || top >= owned.y) return;
    const plane_pair pair = {
        {component_in(a, a_form), halvings.xy}, {component_in(b, b_form), halvings.zw}, b_gain, size};
    const bool is_same_grid = !(halvings.x | halvings.y | halvings.z | halvings.w);
    const int2 blocks = min(owned - (int2)(left, top), (int2)(TILE_WIDTH, TILE_HEIGHT));
    const int2 windows = min(size / 4 - 1 - (int2)(left, top), blocks);
    const int2 reach = max(blocks, windows + 1);

    patch_row rows[2];
    errors found = {0.0f, 0};
    real loss = 0.0f;
    for (int j = 0; j < reach.y; j++) {
        patch_row *row = rows + j % 2;
        const int y = 4 * (top + j);
        int i = 0;
        for (; i < reach.x; i += RUN_WIDTH) {
            const int x = 4 * (left + i);
            errors here = {0.0f, 0};
            if (is_same_grid && x + 4 * RUN_WIDTH <= size.x && y + 4 <= size.y)
                store_patches(row, i, blocks_at(pair, x, y, true, &here));
            else
                store_patches(row, i, blocks_at(pair, x, y, false, &here));
            if (i < blocks.x && j < blocks.y)
                found = (errors){found.squares + here.squares, LARGER(found.largest, here.largest)};
        }
        store_patches(row, i, (patch){{0.0f, 0.0f}, {0.0f, 0.0f}});
        if (j == 0 || j > windows.y) continue;
        for (i = 0; i < windows.x; i += RUN_WIDTH) {
            const patch west = joined(load_patches(rows, i), load_patches(rows + 1, i), 16);
            const patch east = joined(load_patches(rows, i + 1), load_patches(rows + 1, i + 1), 16);
            loss += i + LANE_INDICES < windows.x ? dissimilarity(joined(west, east, 32), stabilisers) : (real)0.0f;
        }
    }

    const lanes squares = {AS_WHOLE(found.squares)}, largest = {found.largest}, losses = {AS_WHOLE(loss)};
    float4 total = 0.0f;
    FOR_EACH_LANE(lane) {
        total.x += as_float(squares.lane[lane]);
        total.y = LARGER(total.y, as_float(largest.lane[lane]));
        total.z += as_float(losses.lane[lane]);
    }
    totals[first + get_global_id(1) * ((owned.x + TILE_WIDTH - 1) / TILE_WIDTH) + get_global_id(0)] = total;
}
