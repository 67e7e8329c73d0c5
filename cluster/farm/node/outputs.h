/* The report that a node's worker is writing. The service's side of it is in farm.h. */
#ifndef CLUSTER_FARM_NODE_OUTPUTS_H
#define CLUSTER_FARM_NODE_OUTPUTS_H

#include "farm/node/station.h"

struct ql_outputs {
    ql_station *station;
    const ql_task *batch; /* the tasks of the batch that is running */
    size_t batch_count;
    ql_writer report;
    size_t output_start; /* of the output that is begun and not ended, or 0 */
    uint32_t count;
    uint64_t evaluations;
    uint64_t last_product_id; /* the node's id is in the high bits, so no two nodes give the same one */
    ql_holding *holding;      /* of the task that is running, or NULL */
    ql_status status;
};

ql_outputs ql_outputs_for(ql_station *station);
void ql_outputs_begin_report(ql_outputs *outputs, size_t expected_tasks);
/* Gives the next `count` tasks QL_OUTPUT_CANCELLED or QL_OUTPUT_RETURNED in place of an output. */
void ql_outputs_skip(ql_outputs *outputs, size_t count, uint32_t reason);
/* Sends the progress and writes the output of a task that the host holds, once that has finished. */
ql_status ql_outputs_repeat_held(ql_outputs *outputs, void *workspace, const ql_task *task, bool *was_held);
/* An output that was begun and not ended is left out. */
ql_status ql_outputs_send_report(ql_outputs *outputs);

#endif
