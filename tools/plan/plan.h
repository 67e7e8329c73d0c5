/* One plan, read and checked. The files of this folder, in the order that a plan meets them:
 *
 *   study.c     makes a plan of each case, and takes them through the rest
 *   from_run.c  writes the plan of a run, whose journal measured.c reads
 *   plan.c      reads one; times.c has the distributions, and hosts.c the hosts
 *   forecast.c  repeats the simulation, and looks for the fewest processors; summary.c finds the limit
 *   net.c       simulates one repeat, and asks the farm's task scheduler which step is next
 *   results.c   answers questions about what was found; logs.c, page.c and json.c write it */
#ifndef TOOLS_PLAN_PLAN_H
#define TOOLS_PLAN_PLAN_H

#include "plan/hosts.h"
#include "plan/times.h"

enum { QL_STEP_LIMIT = 64, QL_POPULATION_LIMIT = 4096, QL_WINDOW_AUTO = -1 };

typedef struct {
    const char *name;
    ql_step_time time;
    int64_t parallel, gpus;
    double ends_early; /* the share of its mutations that end in it, after `early_time` */
    ql_step_time early_time;
    const ql_yaml *place; /* of its time */
} ql_plan_step;

typedef enum { QL_SCHEDULER_FIFO, QL_SCHEDULER_BACKFILL, QL_SCHEDULER_RUN } ql_plan_scheduler;

/* The run that a plan was taken from. It is only reported, and all zero if there is none. */
typedef struct {
    int64_t time_ns, trials, processors;
    bool finished, hosts_known;
} ql_plan_run;

/* It borrows from its document. */
typedef struct {
    int64_t population, offspring, processors, repeats, seed;
    bool fills_nodes; /* there is an individual for each node, up to `population` */
    int64_t window;   /* of the steady state; 0 for none, or QL_WINDOW_AUTO */
    int selection;    /* the ql_plan_model to lead with, or -1 */
    ql_plan_hosts hosts;
    ql_plan_run run;
    int scheduler; /* a ql_plan_scheduler */
    ql_plan_step steps[QL_STEP_LIMIT];
    size_t step_count;
    int64_t narrowest, widest, total_width; /* of the steps' `parallel` */
} ql_plan;

/* Fills the document's defaults in, but not its seed. */
ql_status ql_plan_read(ql_yaml *document, ql_plan *plan);
/* As ql_yaml_put, but steps.STEP.KEY reaches into the list of steps, and `null` removes the key. */
ql_status ql_plan_put(ql_yaml *document, const char *key, ql_yaml *value);

/* Each appends one line, without its end. The second appends nothing if there is nothing to say. */
void ql_plan_describe(const ql_plan *plan, ql_writer *out);
void ql_plan_caveat(const ql_plan *plan, ql_writer *out);

/* The mutations that can be under way at once. */
static inline int64_t ql_plan_individuals(const ql_plan *plan) {
    return plan->population < plan->offspring ? plan->population : plan->offspring;
}

/* With this many processors on one host, and GPUs enough, no step ever waits. */
static inline int64_t ql_plan_plenty(const ql_plan *plan) {
    return ql_plan_individuals(plan) * plan->widest;
}

#endif
