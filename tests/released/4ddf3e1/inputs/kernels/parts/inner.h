#define HALVES 1
