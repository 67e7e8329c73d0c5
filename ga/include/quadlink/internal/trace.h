/* What an evaluation by a user's program leaves behind besides its values. It travels to the root as bytes.
 */
#ifndef QUADLINK_INTERNAL_TRACE_H
#define QUADLINK_INTERNAL_TRACE_H

#include <quadlink/internal/blob.h>
#include <quadlink/internal/codec.h>

#define QL_TRACE_TIMEOUT "timeout"
#define QL_TRACE_PRUNED "pruned"
/* Kinds of failure that help the master to find whose fault it was. They are stored as "failed". */
#define QL_TRACE_DECLINED "declined" /* the program ran, and said that it has no value for the candidate */
#define QL_TRACE_BROKEN "broken"     /* it could not start */
#define QL_TRACE_KILLED "killed"     /* by a signal that came from outside it */
#define QL_TRACE_VOID "void"         /* the machine could not run it, whatever the candidate */

typedef struct {
    const char *status;  /* "ok", "failed", or one of the above */
    const char *cause;   /* of a failure, on one line; otherwise "" */
    double seconds;      /* of all its tries */
    ql_reader notes;     /* for each: its name and its value, both by ql_put_text */
    ql_reader log;       /* after a failure, the end of what the program printed */
    ql_reader files;     /* for each that is kept: a relative path by ql_put_text, and its size as a u64 */
    ql_reader residuals; /* doubles, which may be unaligned; mostly none */
    ql_reader reports;   /* for each that counts, its step and its costs as doubles; see bars.h */
} ql_trace;

static inline bool ql_trace_is_pruned(const ql_trace *trace) {
    return trace->status && strcmp(trace->status, QL_TRACE_PRUNED) == 0;
}

/* "ok", "failed", QL_TRACE_TIMEOUT or QL_TRACE_PRUNED. */
const char *ql_trace_stored_status(const ql_trace *trace);
void ql_trace_put(const ql_trace *trace, ql_writer *out);
/* The trace points into the reader's bytes. */
void ql_trace_get(ql_reader *in, ql_trace *trace);
/* The same bytes as ql_trace_put. NULL when out of memory. */
ql_blob *ql_trace_blob(const ql_trace *trace);

/* The same for causes that read alike. */
uint64_t ql_cause_digest(const char *cause);

#endif
