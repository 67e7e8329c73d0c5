/* The networks among a candidate's parameters, saved as models. The job's first network goes in model.json,
 * and each other in model-NAME.json. One that does not apply to the candidate is left out. */
#ifndef JOB_RESULT_EVOLVED_H
#define JOB_RESULT_EVOLVED_H

#include "result/result.h"

typedef ql_status ql_model_store(const char *file, const char *text, const void *context);

/* Gives each model to `store`, unless that is NULL, and lists those files under `models`. The first network's
 * also becomes the result's model. */
ql_status ql_result_add_evolved(ql_result *result, const ql_space *space, const void *genome,
                                ql_model_store *store, const void *context);
/* The genome whose networks a run saves: the best, or under noise the best finalist, or the first of a front.
 * NULL if none has succeeded. */
const void *ql_genome_to_save(const ql_study_facts *facts);

#endif
