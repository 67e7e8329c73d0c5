/* What a program is told so that it can take its part. Orders hold the key, so they travel only through a
 * pipe or a private file. */
#ifndef CLUSTER_LAUNCH_ORDERS_H
#define CLUSTER_LAUNCH_ORDERS_H

#include <quadlink/internal/launch.h>

/* These give the descriptor that holds the orders, of a started host and of the root of `quadlink launch`. It
 * stays open for as long as whoever gave them lives. */
#define QL_HOST_VARIABLE "QUADLINK_HOST"
#define QL_ROOT_VARIABLE "QUADLINK_ROOT"
/* This gives the path of the file that holds the orders of a host in a Slurm job that the root submitted. */
#define QL_SUBMITTED_VARIABLE "QUADLINK_SUBMITTED"

/* Once they have been read, a text that was absent is "", except that `gpus`, `listen` and `key_file` in the
 * placement are NULL. */
typedef struct {
    ql_placement placement; /* a host has only `threads`, `cores` and `gpus` */

    /* A host's */
    int seat;
    int sharers, place; /* the hosts on its machine, and which of them it is */
    ql_key key;
    const char *root, *listen;
    ql_time timeout, patience; /* the second is for reaching the root */
    const char *label;         /* of its seat */
    uint64_t run;              /* as in ql_succession, if the host may linger; otherwise 0 */
    uint64_t edition;          /* of a step's file, which a living root keeps rewriting */

    /* A root's. In a step's files, `command` is the one word of the writer's request. */
    const char *topology;
    const char **command;
    /* With `root` set, they are those of `quadlink join`, as for ql_launch_join. */
    int nodes;
    bool waits;
    ql_machine machine; /* behind `placement.machine`, once they are read */

    ql_writer storage; /* behind the texts of orders that were read */
} ql_orders;

ql_status ql_orders_encode(const ql_orders *orders, ql_writer *out);
/* Reads no more than the orders. Clear them either way. QL_INVALID names another version. */
ql_status ql_orders_read(int descriptor, ql_orders *orders);
void ql_orders_clear(ql_orders *orders);

/* Reads a file that is this user's, and that nobody else may write. QL_TIMEOUT, with no text, if there is
 * none.
 */
ql_status ql_orders_read_file(const char *path, ql_orders *orders);

/* A starter writes this after the orders once it means to end, so that the end of their pipe is no crash. */
#define QL_DISMISSAL "."

/* ---- lifeline.c ---- */

/* Reads the orders that the variable points to, and removes it. From then on the end of their pipe ends the
 * program, after a second in which ql_orders_withdrawn lets it leave in good order. */
ql_status ql_orders_accept(const char *variable, ql_orders *orders);
/* From now on only a dismissal makes the end of the pipe end the program. */
void ql_orders_outlive_starter(void);
bool ql_orders_were_accepted(void);
bool ql_orders_withdrawn(void);

#endif
