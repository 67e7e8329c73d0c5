/* The file in the working folder through which the first task of a step gives the others their orders.
 *
 * A root that was killed may have left one of the same name. So a reader tries whatever it finds, but
 * believes a failure only once it has seen the file rewritten, as a living root does while it waits. */
#ifndef CLUSTER_LAUNCH_STEP_FILE_H
#define CLUSTER_LAUNCH_STEP_FILE_H

#include "launch/launchers/launcher.h"
#include "launch/orders.h"

/* Replaces it whole, readable by its owner alone, with the next edition of the orders. */
ql_status ql_step_file_write(const ql_step *step, ql_orders *orders);
void ql_step_file_remove(const ql_step *step);
/* QL_TIMEOUT while there is none that is ours and private. Clear the orders either way. */
ql_status ql_step_file_read(const ql_step *step, ql_orders *orders);

#endif
