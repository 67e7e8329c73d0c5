/* What a finished run has left in its folder. */
#ifndef TESTS_FAULTS_OUTCOME_H
#define TESTS_FAULTS_OUTCOME_H

#include <stdbool.h>

/* All that no fault may change: the result, the model, the tables and the logs of failures, without times and
 * nodes. The caller frees the text. */
char *outcome_read(void);
/* Prints the first line that differs, if one does. */
bool outcomes_agree(const char *expected, const char *actual);

/* Checks what holds even where the result depends on timing: the history has every generation once, and ends
 * with the result's count and best. With a journal, so does evaluations.csv have each evaluation once. */
void outcome_check_consistent(bool expensive, bool noisy);

#endif
