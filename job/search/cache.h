/* What is known of the candidates that a user's program has been given, so that none is paid for twice. */
#ifndef JOB_SEARCH_CACHE_H
#define JOB_SEARCH_CACHE_H

#include <quadlink/internal/problem.h>

/* All zero is an empty cache. It keeps a 128-bit digest in place of each genome. */
typedef struct {
    ql_writer entries;
    uint32_t *slots; /* a hash table of the entries' numbers, from 1 */
    size_t count, capacity;
} ql_cache;

typedef struct {
    uint64_t digest[2];
    uint64_t id; /* of the first candidate that had this genome */
    bool scored, failed;
    double values[]; /* and then the genome's bytes beyond its identity */
} ql_cached;

void ql_cache_clear(ql_cache *cache);

/* An entry is valid until the next is added. Under noise a candidate matches only itself. NULL if there is
 * none. */
ql_cached *ql_cache_find(const ql_cache *cache, const ql_problem *problem, const ql_scored *candidate);
/* Notes a candidate, and its fitness if it has `values`. */
ql_status ql_cache_put(ql_cache *cache, const ql_problem *problem, const ql_scored *candidate);
/* Gives the candidate the fitness of an entry that is scored, and its genome the entry's notes. */
void ql_cache_copy(const ql_cached *entry, const ql_problem *problem, ql_scored *candidate, double *values);

#endif
