/* What a report needs of a run's history and journal, in bounded memory. A run keeps one up to date from its
 * events, so that its page costs the same however long it has gone on. The folder's files give the same one.
 */
#ifndef QUADLINK_INTERNAL_RUN_RECORD_H
#define QUADLINK_INTERNAL_RUN_RECORD_H

#include <quadlink/internal/study.h>

typedef struct ql_run_record ql_run_record;

/* `problem` is NULL for a network, and must outlast the record. With `may_be_cut`, a file may be missing or
 * end in the middle, as after a full disk. */
ql_status ql_run_record_read(const char *folder, const ql_problem *problem, bool may_be_cut,
                             ql_run_record **record);
/* An event that came later, under that edition of the program. After a failure the record is only fit to be
 * freed. */
ql_status ql_run_record_add(ql_run_record *record, const ql_event *event, uint32_t edition);
/* Accepts NULL. */
void ql_run_record_free(ql_run_record *record);

#endif
