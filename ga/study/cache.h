/* What is known of an expensive problem's points, so that none is paid for twice. */
#ifndef GA_STUDY_CACHE_H
#define GA_STUDY_CACHE_H

#include <quadlink/internal/batch.h>

/* The method's ids lie below all of these. Each range is new whenever a study is extended, so that in
 * evaluations.csv an id leads to one row. */
#define QL_CONTEST_IDS UINT64_C(1000000000000)
#define QL_RESCORING_IDS UINT64_C(2000000000000)
#define QL_ADDED_IDS UINT64_C(3000000000000)

typedef struct {
    uint64_t digest[2];   /* of the genome */
    uint64_t id;          /* of the first trial that had it */
    ql_trial_state state; /* waiting, until it has ended */
    uint32_t fitted;      /* its number among the cache's `fitted`, from 1; or 0 */
} ql_cached;

/* All zero is an empty cache. */
typedef struct {
    QL_LIST(ql_cached) entries;
    QL_LIST(double) numbers; /* for each entry, its values and then the genome's bytes beyond its identity */
    uint32_t *slots;         /* a hash table of the entries' numbers, from 1 */
    size_t capacity;
    QL_LIST(ql_scored) fitted; /* the trials that gave residuals, which hold those and their genomes */
} ql_cache;

void ql_cache_clear(ql_cache *cache);
/* An entry is valid until the next is added. Under noise a trial matches only itself. NULL if there is none.
 */
const ql_cached *ql_cache_find(const ql_cache *cache, const ql_problem *problem, const ql_scored *trial);
/* Notes a trial that is waiting, or that has ended in this state. */
ql_status ql_cache_put(ql_cache *cache, const ql_problem *problem, const ql_scored *trial,
                       ql_trial_state state);
/* Gives the trial its point's fitness, in `values`, and its genome that point's notes. It fails if there is
 * none. */
void ql_cache_recall(const ql_cache *cache, const ql_problem *problem, ql_scored *trial, double *values);

/* Gives residuals to a trial that was just put, unless they are none or their count is not that of the
 * others. */
ql_status ql_cache_keep_residuals(ql_cache *cache, const ql_problem *problem, const ql_scored *trial,
                                  ql_reader residuals);
/* Those of the trial's point, which last as long as the cache; or NULL. */
ql_blob *ql_cache_residuals(const ql_cache *cache, const ql_problem *problem, const ql_scored *trial);
/* The bytes of each trial's residuals; 0 until one has given any. */
size_t ql_cache_residuals_size(const ql_cache *cache);

void ql_cache_save(const ql_cache *cache, const ql_problem *problem, ql_writer *out);
ql_status ql_cache_load(ql_cache *cache, const ql_problem *problem, ql_reader *in);

#endif
