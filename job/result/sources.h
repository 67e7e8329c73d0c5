/* Which evaluation stands behind each of a run's winners. The study's own id for a candidate does not say.
 * It may be that of a duplicate, which was never evaluated; of a score that a change to the program has
 * outdated; or under noise, of a lucky score that the result leaves out. */
#ifndef JOB_RESULT_SOURCES_H
#define JOB_RESULT_SOURCES_H

#include <quadlink/internal/json.h>
#include <quadlink/internal/list.h>
#include <quadlink/internal/study.h>

typedef struct {
    uint64_t digest; /* of the candidate */
    uint64_t id, origin;
    size_t notes_start, notes_size;
} ql_source;

/* All zero is empty. */
typedef struct {
    QL_LIST(ql_source) list;
    size_t sorted;    /* the list's length when it was last put in order */
    uint64_t contest; /* the latest; see ql_contest_of */
    ql_writer notes;
} ql_sources;

/* For the id of a finalist's fresh score, a number that the scores of one contest share. Otherwise 0. */
static inline uint64_t ql_contest_of(uint64_t id) {
    return id >= QL_CONTEST_IDS && id < QL_RESCORING_IDS ? id / QL_MOST_RESERVED : 0;
}

/* The id by which the study knows the candidate of an ending. */
static inline uint64_t ql_origin_of(const ql_event *ending) {
    uint64_t id = ending->trial.id;
    return id >= QL_RESCORING_IDS && id < QL_ADDED_IDS ? ending->parents[0] : id;
}

/* Give it the events of the present program in order, each with the best that the study has by then. */
ql_status ql_sources_add(ql_sources *sources, const ql_problem *problem, const ql_event *event,
                         const ql_scored *best);
void ql_sources_clear(ql_sources *sources);

/* The id of the evaluation of the best or of a member of the front, or of a finalist's first fresh score. A
 * known result and a candidate of a cheap fitness have only their own id, and no notes. `notes` may be NULL.
 */
uint64_t ql_sources_find(ql_sources *sources, const ql_problem *problem, const ql_scored *winner,
                         bool is_finalist, ql_reader *notes);

/* A trace's notes as an object, with numbers as numbers. NULL when out of memory. */
json_t *ql_notes_json(ql_reader notes);

#endif
