// Vectors as wide as a CPU's registers, which for bytes is more than OpenCL's own types reach.
#ifndef CLVIEW_VECTORS_H
#define CLVIEW_VECTORS_H

#include "order.h"

#if defined(HAS_ELEMENTWISE) && defined(__AVX2__)
#ifdef __AVX512BW__
#define VECTOR_BYTES 64
#else
#define VECTOR_BYTES 32
#endif
#define VECTOR(type, count_in_16_bytes) type __attribute__((ext_vector_type(VECTOR_BYTES / sizeof(type))))
#else
#define VECTOR_BYTES 16
#define VECTOR(type, count_in_16_bytes) JOIN(type, count_in_16_bytes)
#endif

typedef VECTOR(uchar, 16) uchars;
typedef VECTOR(ushort, 8) ushorts;
typedef VECTOR(short, 8) shorts;
typedef VECTOR(uint, 4) uints;
typedef JOIN(WORD, s) words;

#define VECTOR_WORDS (VECTOR_BYTES * 8 / BITS)

// The vector at any address, to read or to write.
typedef struct __attribute__((packed, may_alias)) { words all; } loose_words;
#define WORDS_AT(pointer) (((global loose_words *)(pointer))->all)

#endif
