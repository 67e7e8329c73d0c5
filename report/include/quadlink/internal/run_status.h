/* How a run is doing, from its folder alone. docs/report.md lists the document's members. */
#ifndef QUADLINK_INTERNAL_RUN_STATUS_H
#define QUADLINK_INTERNAL_RUN_STATUS_H

#include <quadlink/internal/json.h>

/* It writes nothing. `earlier` is NULL, or the last status of the same run, whose causes of failures may
 * spare a pass through the journal. Release the status either way. */
ql_status ql_run_status_read(const char *folder, const json_t *earlier, json_t **status);
/* Whether the run has stored its result. */
bool ql_run_status_has_ended(const json_t *status);

#endif
