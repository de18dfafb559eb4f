// Rank filters only compare and move samples, so they treat all of them as integers. That is exact on any
// device, and gives NaN a place: above everything, as in NumPy's sort.
#ifndef CLVIEW_ORDER_H
#define CLVIEW_ORDER_H

#include "macros.h"

#if BITS == 8
#define WORD uchar
#elif BITS == 16
#define WORD ushort
#else
#define WORD uint
#endif

// The bits of a sample.
typedef WORD word;

// Words, or vectors of them, as keys that compare as their samples do, and back. The subtraction wraps the
// NaNs that have a sign round to the top.
#if BITS < 32
#define TO_KEY(v) (v)
#define FROM_KEY(key) (key)
#else
#define TO_KEY(v) (((v) ^ (-((v) >> 31) | 0x80000000u)) - 0x7fffffu)
#define FROM_KEY(key) (((key) + 0x7fffffu) ^ (-(~((key) + 0x7fffffu) >> 31) | 0x80000000u))
#endif

// Operators, because PoCL calls a function for the built-in min, max and clamp.
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) < (b) ? (b) : (a))
#define WITHIN(index, count) ((index) < 0 ? 0 : LESSER(index, (count) - 1))

// For networks, where LLVM would take minutes to see that thousands of `?:` are minima and maxima. Intel's
// CPU compiler crashes on a long network of the built-in min and max.
#if defined(__has_builtin) && (defined(__x86_64__) || defined(__aarch64__) || defined(INTEL_CPU_COMPILER))
#if __has_builtin(__builtin_elementwise_min)
#define HAS_ELEMENTWISE
#endif
#endif
#ifdef HAS_ELEMENTWISE
#define MINIMUM __builtin_elementwise_min
#define MAXIMUM __builtin_elementwise_max
#else
#define MINIMUM min
#define MAXIMUM max
#endif

#endif
