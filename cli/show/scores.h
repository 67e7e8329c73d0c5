#ifndef CLI_SHOW_SCORES_H
#define CLI_SHOW_SCORES_H

#include <jansson.h>

/* The scores, classes and warnings of a network's result, or of what ql_assess_table gives. */
void ql_print_scores(const json_t *document);

#endif
