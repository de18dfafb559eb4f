// What the other headers are written with.
#ifndef CLVIEW_MACROS_H
#define CLVIEW_MACROS_H

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("unroll")
#define JOIN_EXPANDED(a, b) a##b
#define JOIN(a, b) JOIN_EXPANDED(a, b)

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
