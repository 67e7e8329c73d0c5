/* The messages that carry a trial's files between a node and the root; see step_files.h. */
#ifndef JOB_SEARCH_STEP_TRAFFIC_H
#define JOB_SEARCH_STEP_TRAFFIC_H

#include "search/protocol.h"

#include <quadlink/internal/step_store.h>

/* The task that a node is running. */
typedef struct {
    ql_outputs *outputs;
    const ql_task *task;
} ql_running_task;

ql_step_route ql_step_route_of(ql_running_task *running);

/* On the master. */
bool ql_is_step_traffic(const ql_task_result *progress);
ql_status ql_step_traffic_serve(ql_farm *farm, ql_step_store *store, const ql_task_result *progress);

#endif
