/* What a run came to, as result.json and model.json hold it. */
#ifndef JOB_RESULT_RESULT_H
#define JOB_RESULT_RESULT_H

#include "result/sources.h"
#include "search/search.h"
#include <quadlink/internal/json.h>
#include <quadlink/internal/list.h>

struct ql_result {
    json_t *document; /* result.json */
    char *json;       /* the document's text; NULL until ql_result_seal */
    char *model;
    char *front;                   /* front.csv */
    ql_writer members;             /* its rows as JSON texts */
    QL_LIST(size_t) member_starts; /* where each begins */
    char *folder;
};

/* The reported values by name, which are null if `values` is NULL. Both give NULL when out of memory. */
json_t *ql_values_json(const ql_problem *problem, const double *values);
/* Takes the object over, and adds how the candidate stands with the written constraints, if there are any. */
json_t *ql_json_with_constraints(json_t *object, const ql_problem *problem, const ql_scored *candidate);

/* In the form of `best`. NULL when out of memory. */
json_t *ql_candidate_json(const ql_job *job, const ql_scored *candidate);

/* The members of a run's status that say how far the search has come. NULL when out of memory. */
json_t *ql_progress_json(const ql_job *job, const ql_machine *machine, const ql_search_progress *progress,
                         ql_sources *sources);

/* Records the search. `folder` may be NULL. */
ql_status ql_result_new(const ql_job *job, const ql_machine *machine, const ql_study_facts *facts,
                        const ql_search_accounts *accounts, const char *folder, ql_result **result);
/* Gives the best and the finalists their ids and notes. */
ql_status ql_result_add_sources(ql_result *result, const ql_problem *problem, const ql_study_facts *facts,
                                ql_sources *sources);
/* Adds the model to be saved, if there is any, and the scores. `best` is the present phase's, and `has_ended`
 * says whether that ended by its rules. `scored` is NULL in the first phase. */
ql_status ql_result_add_network(ql_result *result, const ql_job *job, const ql_scored *best, json_t *scored,
                                bool has_ended);
/* What that needs of the phases before: their held-out scores, and the latest model. This gives a new record,
 * with the present phase added to `scored`, which is NULL in the first. */
ql_status ql_scored_models_add(json_t *scored, const ql_job *job, const ql_scored *best, json_t **more);
/* For one that was stored, of so many phases. */
bool ql_scored_models_are_whole(const json_t *scored, size_t count);
/* For totals that have one. */
ql_status ql_result_add_front(ql_result *result, const ql_problem *problem, const ql_totals *totals,
                              ql_sources *sources);
/* Adds the standard errors of the best, if trials gave residuals. */
ql_status ql_result_add_fit(ql_result *result, const ql_problem *problem, const ql_study_facts *facts);
/* Sets each parameter's importance, from the trials that the study has counted so far, if they say anything.
 * It may be called in the middle of a run, and takes up to some 20 ms. */
ql_status ql_result_add_importance(ql_result *result, const ql_job *job, ql_study *study);
/* Adds the first failure's cause, and what has made the result depend on timing. */
ql_status ql_result_add_caveats(ql_result *result, const ql_job *job, const ql_study_facts *facts,
                                const ql_search_accounts *accounts);
/* Sets the text. With a `failure`, the run is marked as failed for that reason. It may be repeated. */
ql_status ql_result_seal(ql_result *result, const char *failure);

#endif
