// What the other headers are written with.
#ifndef CLVIEW_MACROS_H
#define CLVIEW_MACROS_H

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("unroll")
#define JOIN_EXPANDED(a, b) a##b
#define JOIN(a, b) JOIN_EXPANDED(a, b)

#endif
