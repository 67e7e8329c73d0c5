/* A run's failures, counted by their causes. */
#ifndef QUADLINK_INTERNAL_CAUSES_H
#define QUADLINK_INTERNAL_CAUSES_H

#include <quadlink/internal/journal.h>

enum { QL_CAUSE_LIMIT = 20 };

typedef struct {
    char text[700]; /* the first's; the others differ from it only in numbers and paths */
    uint64_t count, first_id, digest;
} ql_cause;

/* It starts as zero. */
typedef struct {
    size_t count;
    ql_cause items[QL_CAUSE_LIMIT + 1]; /* the last takes whatever has no room */
} ql_causes;

/* A visitor for ql_journal_walk; the context is a ql_causes. */
ql_status ql_causes_add_event(void *causes, const ql_event *event);
/* In place of that, for a fitness that has no journal but leaves a log of each crash. */
void ql_causes_add_logs(ql_causes *causes, const char *folder);
/* Puts the commonest first. Add nothing afterwards. */
void ql_causes_sort(ql_causes *causes);

#endif
