/* Candidates that are handed to a quick worker ahead of their turn. A round trip through the pipes wakes two
 * processes, which costs more than a quick function does, so one round trip should serve many.
 *
 * A worker agrees to this by making the file .quadlink-ahead in QL_SCRATCH before its first answer, and maps
 * it into its memory. Only python/quadlink/_worker.py does. Before the node sends a request on stdin, it may
 * put the following ones in the file. The worker then takes them in order. It *holds* an answer in the file
 * and goes on, provided that the candidate succeeded, printed nothing and ended before `due_ns`. The first
 * answer that it does not hold goes to stdout, and the remaining requests are dropped.
 *
 * So whatever the pipes show, be it an answer, a log, a crash or a hang, belongs to the candidate after those
 * held, and no candidate is evaluated twice. */
#ifndef EVALUATE_PROGRAM_AHEAD_H
#define EVALUATE_PROGRAM_AHEAD_H

#include <quadlink/internal/codec.h>

enum { QL_MOST_AHEAD = 255, QL_AHEAD_TEXT_BYTES = 60 << 10 };

/* The start of the file. Text follows: a JSON array of requests, which the held answers then overwrite. */
typedef struct {
    int64_t due_ns;        /* by CLOCK_MONOTONIC, as are the other times */
    int64_t request_bytes; /* the worker clears it when it takes them */
    struct {
        int64_t ended_ns;
        int64_t end; /* of the answer, in the text; it is written last, and is 0 until then */
    } held[QL_MOST_AHEAD];
} ql_ahead_head;

typedef struct {
    int file;       /* -1 unless the running worker has agreed */
    size_t room;    /* for the next offer; it shrinks where requests were dropped */
    size_t offered; /* 0 unless an offer is open */
    int64_t offered_ns;
    ql_ahead_head head;
    ql_writer text;
} ql_ahead;

/* Takes over the file, if the worker has made one. */
void ql_ahead_open(ql_ahead *ahead, const char *scratch);
/* Offers the `count` requests in `text`, of which none is to begin after `span_ns` from now. */
ql_status ql_ahead_offer(ql_ahead *ahead, size_t count, int64_t span_ns);
/* Call it before reading stderr. The worker looks for unread output there, and would otherwise miss it. */
void ql_ahead_halt(ql_ahead *ahead);
/* Closes the offer, once the worker has answered or ended, and reads the held answers. */
ql_status ql_ahead_collect(ql_ahead *ahead, size_t *held);
/* One of those answers. */
ql_reader ql_ahead_answer(const ql_ahead *ahead, size_t index);
/* When that candidate began, which may also be the one after those held. */
int64_t ql_ahead_begun(const ql_ahead *ahead, size_t index);

#endif
