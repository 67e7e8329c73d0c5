/* The parts of an assessment.
 *
 *     assess.c    makes one
 *     classes.c   the confusion matrix, and what follows from it; AUC
 *     leaks.c     how the held-out rows are related to the training rows
 *     pool.c      joins those of several folds
 *     warnings.c  says what is wrong */
#ifndef LEARN_SCORES_SCORES_H
#define LEARN_SCORES_SCORES_H

#include "model/parts.h"

#include <quadlink/internal/assessment.h>
#include <quadlink/internal/json.h>

/* Adds `balanced_accuracy` to both objects, and `auc`, `classes` and `confusion` to the first, unless the
 * model is a truth table's. */
ql_status ql_classes_add(const ql_schema *schema, const ql_patterns *patterns, const ql_row_scores *rows,
                         json_t *scores, json_t *baseline);
/* A member of `classes`, or NULL when out of memory. */
json_t *ql_class_json(const char *label, double rows, double predicted, double found, double auc);

/* Marks the held-out rows that equal a training row, in every input and target. */
ql_status ql_mark_repeats(const ql_dataset *dataset, bool *repeats);
/* How much a training row's target says of the next one's: about 0 for independent rows, and up to 1. It is 0
 * for a table that is merely sorted by its target. */
double ql_neighbours_likeness(const ql_dataset *dataset);

#endif
