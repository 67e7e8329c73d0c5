/* How good a model is, in full, and what could make that misleading.
 *
 * An assessment is a JSON object, so that a checkpoint can carry it. Its `scores` and `baseline` are as
 * docs/formats.md describes `test` and `baseline.test`. Its `evidence` holds the sums that the warnings rest
 * on, and is for this module alone. The caller owns whatever is given. */
#ifndef QUADLINK_INTERNAL_ASSESSMENT_H
#define QUADLINK_INTERNAL_ASSESSMENT_H

#include <quadlink/internal/model.h>

/* The arguments are those of ql_model_score. There is no `loss`, which only the training knows. */
ql_status ql_assess(const ql_model *model, const ql_dataset *dataset, const ql_patterns *patterns,
                    json_t **assessment);

/* One assessment from a list of those of the folds: each figure's mean and standard error, and the classes'
 * counts added up. */
ql_status ql_assessments_pool(const json_t *folds, json_t **pooled);

typedef enum { QL_ROWS_TRAINED_ON, QL_ROWS_HELD_OUT, QL_ROWS_GIVEN } ql_assessed_rows;

/* Appends a sentence to the list for each reason to doubt the model or its scores. */
ql_status ql_assessment_warn(const json_t *assessment, ql_assessed_rows rows, json_t *warnings);

/* What `quadlink score --json` prints, for the table at `path`. `keys` may be NULL. Appends to `notes` a line
 * for each thing that the user should hear of. */
ql_status ql_assess_table(const ql_model *model, const char *path, const ql_table_keys *keys,
                          json_t **document, ql_writer *notes);

#endif
