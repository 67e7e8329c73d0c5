/* The private folder of a run's Slurm jobs. It holds their name, their orders, and each one's output
 * as ID.log. */
#ifndef CLUSTER_SUBMIT_FILES_H
#define CLUSTER_SUBMIT_FILES_H

#include <quadlink/internal/codec.h>

#include <limits.h>

typedef struct {
    char path[PATH_MAX], orders_path[PATH_MAX]; /* absolute */
    char name[32];                              /* of the jobs; "" if there is none yet */
} ql_submit_files;

/* Finds the name that an earlier root left, if any, and makes nothing. */
ql_status ql_submit_files_find(ql_submit_files *folder, const char *run_folder);
/* Makes the folder and a name if need be, and replaces the orders. */
ql_status ql_submit_files_take(ql_submit_files *folder, const ql_writer *orders);
/* Appends the end of a job's output. False if it has no such file. */
bool ql_submit_files_put_output(const ql_submit_files *folder, uint64_t job, ql_writer *out);
/* A job that starts afterwards exits at once. */
void ql_submit_files_withdraw_orders(const ql_submit_files *folder);
void ql_submit_files_remove(const ql_submit_files *folder);

#endif
