/* What a program prints, in bounded memory: its answer, and the end of each stream. */
#ifndef EVALUATE_PROGRAM_OUTPUT_H
#define EVALUATE_PROGRAM_OUTPUT_H

#include "program/answer.h"
#include "program/progress.h"

#include <quadlink/internal/codec.h>

enum { QL_LONGEST_ANSWER = 1 << 20 };

typedef struct {
    ql_writer bytes;
    uint64_t total; /* that passed through */
} ql_tail;

/* All zero is empty. */
typedef struct {
    ql_tail out, errors;
    ql_writer line;   /* the start of a line of stdout whose end has not come */
    ql_writer answer; /* the last certain answer, from its RESULT or FAIL on, with a zero byte */
    size_t answer_count;
    /* With `wants_residuals`, an answer is a FAIL line, or a RESIDUALS line. With `wants_results` too, that
     * also needs a RESULT line, before or after it. */
    bool wants_residuals, wants_results;
    ql_writer residuals; /* the last such line, as `answer` */
    size_t residuals_count, result_count;
    bool too_long;        /* its line passed the limit, and was cut */
    ql_answer_kind doubt; /* of the likeliest line since then that may have been meant as an answer */
    ql_writer doubtful;   /* a part of that line, with a zero byte */
    ql_writer clean;      /* room to judge a line in */
    uint64_t printed;     /* bytes of stdout, for all candidates */
    ql_progress progress;
    bool ends_at_answer; /* later PROGRESS lines would be read or not by chance, so they never count */
} ql_output;

void ql_output_add(ql_output *output, const char *data, size_t size);
void ql_output_add_errors(ql_output *output, const char *data, size_t size);
/* At the end of stdout, since a last line needs no line end. */
void ql_output_finish(ql_output *output);
/* Whether a line without its end, or a doubtful one, may have been meant as the answer. */
bool ql_output_may_have_answered(ql_output *output);
/* QL_NO_MEMORY if some of the output has been lost, so that nothing can be concluded from the rest. */
ql_status ql_output_status(const ql_output *output);
/* Starts again for another candidate. */
void ql_output_reset(ql_output *output);
void ql_output_clear(ql_output *output);

/* Appends the end of each stream that has any, under a heading. */
void ql_output_put_log(const ql_output *output, ql_writer *out);
/* The same for one stream. */
void ql_tail_put_log(const ql_tail *tail, const char *name, ql_writer *out);
/* The last line that is not blank, which points into the tail; 0 bytes if there is none. */
const char *ql_tail_last_line(const ql_tail *tail, size_t *size);

#endif
