#include "program/last_words.h"

/* When a Python script dies of its solver's failure, the solver's own last line stands above the traceback.
 */
static const char *line_before_traceback(const ql_tail *errors, size_t *size) {
    static const char ending[] = "subprocess.CalledProcessError",
                      heading[] = "Traceback (most recent call last):";
    const char *last = ql_tail_last_line(errors, size), *found = NULL;
    bool applies = *size >= strlen(ending) && memcmp(last, ending, strlen(ending)) == 0;
    const char *text = applies ? ql_writer_text(&errors->bytes) : last;
    for (const char *at = text; (at = memmem(at, (size_t)(last - at), heading, strlen(heading))); at++)
        found = at;
    ql_tail before = *errors;
    before.bytes.size = found ? (size_t)(found - text) : 0;
    return ql_tail_last_line(&before, size);
}

static bool is_rule(const char *line, size_t size) {
    enum { SHORTEST = 50 };
    return size >= SHORTEST && *line == '-' && memcmp(line, line + 1, size - 1) == 0;
}

/* What Open MPI says of any rank that fails. */
static bool says_nothing(const char *line, size_t size) {
    static const char *const signs[] = {"Primary job", " detected that one or more", "MPI_ABORT was invoked"};
    for (size_t i = 0; i < sizeof signs / sizeof *signs; i++)
        if (memmem(line, size, signs[i], strlen(signs[i])))
            return true;
    return false;
}

/* Open MPI ends with messages between two rules of dashes. This cuts them off the tail, and gives the first
 * line of the earliest that tells anything. */
static void cut_boxed_messages(ql_tail *tail, ql_last_words *found) {
    size_t size;
    for (const char *line; line = ql_tail_last_line(tail, &size), is_rule(line, size);) {
        const char *first = NULL;
        size_t first_size = 0;
        ql_tail rest = *tail;
        do {
            first = line;
            first_size = size;
            rest.bytes.size = (size_t)(line - ql_writer_text(&tail->bytes));
            line = ql_tail_last_line(&rest, &size);
        } while (size > 0 && !is_rule(line, size));
        /* A rule without its pair is only decoration. */
        tail->bytes.size = (size_t)((size > 0 ? line : ql_tail_last_line(tail, &(size_t){0})) -
                                    ql_writer_text(&tail->bytes));
        if (size > 0 && !is_rule(first, first_size) && !says_nothing(first, first_size))
            *found = (ql_last_words){.line = first, .size = first_size};
    }
}

ql_last_words ql_last_words_of(const ql_output *output, bool has_stdout) {
    ql_last_words boxed = {.line = ""}, words = {0};
    ql_tail errors = output->errors;
    cut_boxed_messages(&errors, &boxed);
    words.line = ql_tail_last_line(&errors, &words.size);
    if (words.size == 0)
        words = boxed;
    if (words.size == 0 && has_stdout)
        words.line = ql_tail_last_line(&output->out, &words.size);
    words.before_traceback = line_before_traceback(&errors, &words.size_before_traceback);
    return words;
}
