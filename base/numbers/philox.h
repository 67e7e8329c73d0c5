/* Philox4x32-10 over a run of counters, on each instruction set. */
#ifndef BASE_NUMBERS_PHILOX_H
#define BASE_NUMBERS_PHILOX_H

#include <stddef.h>
#include <stdint.h>

enum { QL_PHILOX_GROUP = 16 };   /* words: four blocks, which fill the widest vector */
enum { QL_PHILOX_TOGETHER = 2 }; /* groups; with more, AVX2 runs short of registers */

/* Writes `groups` groups of words, and advances counter[0] past them. */
void ql_philox(uint64_t key, uint32_t counter[4], uint32_t *words, size_t groups);
/* One group for each of QL_PHILOX_TOGETHER counters, which is quicker than one after another. */
void ql_philox_several(uint64_t key, uint32_t *const *counters, uint32_t *const *words);

#endif
