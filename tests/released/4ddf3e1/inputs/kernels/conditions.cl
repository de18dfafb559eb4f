#include "parts/outer.h"
#ifdef WIDE
#define T float
#elif HALVES == 1
#define T uchar
#else
#define T ushort
#endif
#ifndef HALVES
#error not included
#endif
kernel void f(global const T *src, global T *dst)
{
    const int i = get_global_id(0);
    dst[i] = src[i] / 2;
}
