/* What the terminal and the report both show of a network's scores. The JSON may be anything. */
#ifndef QUADLINK_INTERNAL_SCORES_SHOWN_H
#define QUADLINK_INTERNAL_SCORES_SHOWN_H

#include <jansson.h>

/* Sentences on which model each of a result's scores belongs to; "" if they are all the saved model's. */
typedef struct {
    char text[400];
} ql_scores_source;
ql_scores_source ql_describe_scores(const json_t *result);

/* Gives all the members of `classes` in order, or if they are more than `most`, those with the lowest recall.
 */
size_t ql_choose_classes(const json_t *classes, size_t most, const json_t **chosen);
/* The rows of one such member that the model gave as another. */
double ql_confusion_count(const json_t *scores, const json_t *truth, const json_t *answer);

#endif
