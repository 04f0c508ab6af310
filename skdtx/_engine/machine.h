/* The few things that the kernels ask of the compiler, each with a plain C form. */

#include <stdint.h>
#include <string.h>

/* `vectorized` is `void`. In a module that asks for it, such a function is compiled
   twice, and the loader picks AVX2 where the CPU has it. That takes glibc. */
#if defined(SKDTX_CLONES) && defined(__x86_64__) && defined(__GLIBC__) \
    && defined(__has_attribute)
#if __has_attribute(target_clones)
#define vectorized __attribute__((target_clones("avx2", "default"))) void
#endif
#endif
#ifndef vectorized
#define vectorized void
#endif

#ifdef __GNUC__

/* Without the empty statement, GCC drops the calls of a function that only prefetches. */
#define prefetch(address) ({ __builtin_prefetch(address); __asm__ volatile(""); })
#define lowest_bit(word) __builtin_ctzll(word)

typedef double skdtx_pair __attribute__((vector_size(16), aligned(8)));

static inline void add_pair(double *cell, double first, double second) {
    *(skdtx_pair *)cell += (skdtx_pair){first, second};
}

#else

#define prefetch(address) ((void)(address))

static inline int lowest_bit(uint64_t word) {
    int place = 0;
    for (int step = 32; step; step /= 2)
        place += word << (64 - place - step) ? 0 : step;
    return place;
}

static inline void add_pair(double *cell, double first, double second) {
    cell[0] += first;
    cell[1] += second;
}

#endif

static inline uint64_t bits_of(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline double from_bits(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Gains closer than this, relative to the node, are ties and go to the first candidate.
   It is far above rounding error, which depends on row order and weight scale. */
#define TIE 1e-10

/* A weight that comes by subtraction is rounding error below this share of the node's. */
#define NEGLIGIBLE 1e-14
