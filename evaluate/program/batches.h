/* A library, scored a batch at a time in the node's loader; see process/protocol.h. */
#ifndef EVALUATE_PROGRAM_BATCHES_H
#define EVALUATE_PROGRAM_BATCHES_H

#include "program/runner.h"

/* QL_FAILED says why the library cannot be loaded. */
ql_status ql_library_load(ql_runner *runner);
ql_status ql_library_evaluate(const ql_problem *problem, void *runner, uint64_t seed, ql_evaluation *list,
                              size_t count);

#endif
