/* Every run ends in a standstill: no process is ready, no timer is set and nobody holds the runtime. If any
 * process is still alive then, it is a deadlock. */
#ifndef RUNTIME_PROCESS_STANDSTILL_H
#define RUNTIME_PROCESS_STANDSTILL_H

#include "scheduler/worker.h"

/* A runtime's `at_standstill`. At a deadlock it writes the report and cancels every process. */
bool ql_resolve_standstill(ql_runtime *runtime);

#endif
