/* Philox4x32-10 over a run of counters, on each instruction set. */
#ifndef BASE_NUMBERS_PHILOX_H
#define BASE_NUMBERS_PHILOX_H

#include <stddef.h>
#include <stdint.h>

enum { QL_PHILOX_GROUP = 16 }; /* words: four blocks, which fill the widest vector */

/* Writes `groups` groups of words, and advances counter[0] past them. */
void ql_philox(uint64_t key, uint32_t counter[4], uint32_t *words, size_t groups);

#endif
