/* A user's program as fitness: a command, a worker or a library. docs/programs.md is its manual.
 *
 *     program.c      its keys, and its life as a problem
 *     sources.c      the files that it is known to depend on
 *     runner.c       one node's running program, and the pipes to it
 *     environment.c  what that is started with
 *     output.c       what it prints
 *     reply.c        the meaning of a RESULT or FAIL line
 *     verdict.c      the cause of a failure, and an evaluation's trace
 *     lines.c        evaluating by a command or a worker
 *     library.c      evaluating by a library */
#ifndef EVALUATE_PROGRAM_PROGRAM_H
#define EVALUATE_PROGRAM_PROGRAM_H

#include "files/bundle.h"
#include "goals.h"

#include <quadlink/internal/users_fitness.h>

#include <stdatomic.h>

typedef enum { QL_COMMAND, QL_WORKER, QL_LIBRARY } ql_program_kind;

typedef struct {
    ql_goal_keys goals;
    const char *text; /* for the shell, or the library's path */
    const char *folder;
    ql_yaml *files, *keep;
    int64_t cores, timeout_ns, retries;
} ql_program_keys;

typedef struct ql_runner ql_runner;

typedef struct {
    ql_problem problem;
    ql_program_kind kind;
    ql_program_keys keys;
    const ql_yaml *map; /* `fitness` */
    ql_bundle bundle;
    /* The runners of nodes that have closed. A node may not wait, so theirs are awaited when the problem is
     * freed, and meanwhile they all leave at once. */
    ql_runner *_Atomic leaving;
} ql_program;

/* NULL for any other problem. */
ql_program *ql_program_of(const ql_problem *problem);
/* "command", "worker" or "library". */
const char *ql_program_key(const ql_program *program);

ql_status ql_program_gather(ql_program *program);
void ql_program_describe(const ql_program *program, ql_writer *out);
ql_status ql_program_visit_sources(const ql_program *program,
                                   ql_status (*visit)(const ql_fitness_source *source, void *context),
                                   void *context);

#endif
