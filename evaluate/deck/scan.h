/* Finding the last match of a pattern in a text that arrives in pieces, in bounded memory. CRLF and CR count
 * as LF. The outcome does not depend on how the text is cut up. */
#ifndef EVALUATE_DECK_SCAN_H
#define EVALUATE_DECK_SCAN_H

#include <quadlink/internal/codec.h>
#include <quadlink/internal/error.h>

/* Constant once made, so many scans may share it. */
typedef struct ql_pattern ql_pattern;

/* QL_INVALID gives the cause, for the caller to add the place. */
ql_status ql_pattern_new(const char *text, ql_pattern **pattern);
/* Accepts NULL. */
void ql_pattern_free(ql_pattern *pattern);

enum { QL_NEAREST_LINES = 2 };

typedef struct {
    int score; /* 0 if there is no line */
    char text[160];
} ql_near_line;

/* It starts as zeros, with its pattern. */
typedef struct {
    const ql_pattern *pattern;
    bool matched;
    /* Of the last match, as a text: the first group that took part, or else the whole, without blanks around
     * it. */
    ql_writer value;
    ql_near_line nearest[QL_NEAREST_LINES]; /* while nothing matches, the lines most like the pattern */

    /* The scan's own. */
    uint64_t subject;
    ql_writer window;
    size_t from, due;     /* the next search starts at the first, once the window's size is the second */
    bool after_return;    /* the last byte was CR */
    ql_status status;     /* of the search so far */
    const char *obstacle; /* with QL_FAILED, why it could not go on */
} ql_scan;

/* Starts on another text. The nearest lines are kept if its subject is that of the last. */
void ql_scan_restart(ql_scan *scan, uint64_t subject);
void ql_scan_add(ql_scan *scan, const char *data, size_t size);
/* At the end of the text. QL_FAILED says why the pattern could not be followed through it. */
ql_status ql_scan_finish(ql_scan *scan);
void ql_scan_clear(ql_scan *scan);

#endif
