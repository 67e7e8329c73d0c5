/* The lines of a failed program's output that most likely say why it failed. */
#ifndef EVALUATE_PROGRAM_LAST_WORDS_H
#define EVALUATE_PROGRAM_LAST_WORDS_H

#include "program/output.h"

/* Each points into the output, and has 0 bytes if there is none. */
typedef struct {
    const char *line, *before_traceback;
    size_t size, size_before_traceback;
} ql_last_words;

/* With `has_stdout`, that is looked at too. */
ql_last_words ql_last_words_of(const ql_output *output, bool has_stdout);

#endif
