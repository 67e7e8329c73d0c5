/* The journal as a file: a header, and a record for each event. */
#ifndef STORE_JOURNAL_RECORDS_H
#define STORE_JOURNAL_RECORDS_H

#include <quadlink/internal/journal.h>

enum { QL_JOURNAL_FORMAT = 2, QL_JOURNAL_HEADER_SIZE = 16 };

void ql_journal_put_header(ql_writer *out);
void ql_journal_put_event(const ql_problem *problem, const ql_event *event, uint32_t edition, ql_writer *out);

/* One pass over a journal. */
typedef struct {
    const ql_problem *problem; /* with NULL, events have no genomes or values */
    ql_status (*visit)(void *context, const ql_event *event); /* may be NULL */
    void *context;
    uint64_t limit;   /* records that end after this byte are left unread */
    uint64_t start;   /* of the first record to read, or 0 for the first of all */
    uint64_t end;     /* out: of the records that were whole; during a visit, where that record begins */
    uint32_t edition; /* during a visit, that event's */
} ql_journal_pass;

/* A journal that is missing, or has no header, ends at 0. */
ql_status ql_journal_read(const char *folder, ql_journal_pass *pass);

#endif
