// What the other headers are written with.
#ifndef CLVIEW_MACROS_H
#define CLVIEW_MACROS_H

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("unroll")
#define NOT_UNROLLED _Pragma("nounroll")
#define JOIN_EXPANDED(a, b) a##b
#define JOIN(a, b) JOIN_EXPANDED(a, b)

// vloadN and vstoreN. PoCL's own move two elements at a time, which on a CPU takes up to ten times as long.
#if defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
#define LOAD_VECTOR(n, p) \
    ({ __typeof__(JOIN(vload, n)(0, p)) loaded; __builtin_memcpy(&loaded, p, sizeof loaded); loaded; })
#define STORE_VECTOR(n, v, p) \
    ({ const __typeof__(JOIN(vload, n)(0, p)) to_store = v; __builtin_memcpy(p, &to_store, sizeof to_store); })
#else
#define LOAD_VECTOR(n, p) JOIN(vload, n)(0, p)
#define STORE_VECTOR(n, v, p) JOIN(vstore, n)(v, 0, p)
#endif

// A hint, which is harmless beyond the array. OpenCL's own prefetch does nothing on PoCL.
#if defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
#define PREFETCH(array, offset) __builtin_prefetch((const void *)((ulong)(array) + (offset)))
#else
#define PREFETCH(array, offset)
#endif

// Intel's CPU compiler targets SPIR, and so names no processor. An extension of its own gives it away.
#ifdef cl_intel_vec_len_hint
#define INTEL_CPU_COMPILER
#endif

// Marks a kernel that fills a CPU's vectors itself, or is too long to widen. Intel's CPU compiler would
// otherwise widen it again, across 8 or 16 work-items, which can take minutes.
#ifdef INTEL_CPU_COMPILER
#define NO_AUTO_VECTORISE __attribute__((intel_vec_len_hint(1)))
#else
#define NO_AUTO_VECTORISE
#endif

#endif
