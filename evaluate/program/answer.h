/* Telling a program's answer from the rest of what it prints. */
#ifndef EVALUATE_PROGRAM_ANSWER_H
#define EVALUATE_PROGRAM_ANSWER_H

#include <stdbool.h>
#include <string.h>

#define QL_RESIDUALS_WORD "RESIDUALS"

static inline bool ql_is_residuals(const char *answer) {
    return strncmp(answer, QL_RESIDUALS_WORD, strlen(QL_RESIDUALS_WORD)) == 0;
}

typedef enum {
    QL_NO_ANSWER,
    /* Probably a message, such as "RESULT written to disk". It matters only if no answer comes. */
    QL_UNLIKELY_ANSWER,
    /* It may be an answer or a message, such as "last RESULT 3". An earlier answer cannot be trusted. */
    QL_POSSIBLE_ANSWER,
    QL_CERTAIN_ANSWER
} ql_answer_kind;

/* Takes a terminal's escape sequences out of a line, turns zero bytes into question marks, and ends it with a
 * zero byte, for which there must be room. */
void ql_line_clean(char *line, size_t size);
/* Judges a clean line. `*answer` points to its RESULT, RESIDUALS or FAIL, unless there is none. */
ql_answer_kind ql_answer_find(const char *line, bool with_residuals, const char **answer);

/* As strtod, and also reads the exponents that Fortran prints: 1.5D+00, 1.5Q+00 and 1.5-140. */
double ql_answer_number(const char *text, const char **end);

#endif
