/* What a program is told of the networks among its parameters, besides their weights. */
#ifndef EVALUATE_PROGRAM_NETWORKS_H
#define EVALUATE_PROGRAM_NETWORKS_H

#include "program/runner.h"

/* Adds QL_SHAPE_NAME to the runner's plan for each network, and with a `try` QL_MODEL_NAME for each that
 * applies. */
void ql_runner_plan_networks(ql_runner *runner, const ql_try *try);
/* Writes the files that those name, in the scratch folder. */
ql_status ql_runner_write_models(ql_runner *runner, const ql_try *try);

#endif
