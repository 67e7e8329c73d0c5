/* The file in the working folder through which the first task of a step gives the others their orders.
 *
 * A root that was killed may have left one of the same name. So a reader tries whatever it finds, but
 * believes a failure only once it has seen the file rewritten, as a living root does while it waits.
 *
 * A task whose request differs from the root's says so in a second file before it takes its seat. That file
 * repeats the root's key, so one that an earlier step left is not believed. */
#ifndef CLUSTER_LAUNCH_STEP_FILE_H
#define CLUSTER_LAUNCH_STEP_FILE_H

#include "launch/launchers/launcher.h"
#include "launch/orders.h"

/* Replaces it whole, readable by its owner alone, with the next edition of the orders. */
ql_status ql_step_file_write(const ql_step *step, ql_orders *orders);
/* Removes both files. */
void ql_step_file_remove(const ql_step *step);
/* QL_TIMEOUT while there is none that is ours and private. Clear the orders either way. */
ql_status ql_step_file_read(const ql_step *step, ql_orders *orders);

/* In a task that has read these orders: objects if they are for another request than its own. */
ql_status ql_step_file_object(const ql_step *step, const ql_orders *orders);
/* In the root, once every seat is taken: QL_INVALID if a task has objected. */
ql_status ql_step_file_check_objections(const ql_step *step, const ql_key *key);

#endif
