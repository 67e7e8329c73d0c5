/* A sweep: a few generations of one job on several numbers of nodes, and what follows from their times.
 * docs/ratio.md defines the figures. */
#ifndef QUADLINK_INTERNAL_RATIO_H
#define QUADLINK_INTERNAL_RATIO_H

#include <quadlink/job.h>

enum {
    QL_SWEEP_GENERATIONS = 10,
    QL_SWEEP_REPEATS = 3,
    QL_SWEEP_REPEAT_LIMIT = 1000,
    QL_SWEEP_KEY_LIMIT = 8,
    QL_SWEEP_ROW_LIMIT = 1000
};

/* ---- What to measure ---- */

typedef struct {
    const char *key;
    const char *const *values; /* YAML */
    size_t count;
} ql_sweep_key;

typedef struct ql_sweep ql_sweep;

/* Zero means the default, in every field. It must outlive the sweep. */
typedef struct {
    const int *nodes; /* in any order */
    size_t node_count;
    const char *const *shapes;
    size_t shape_count;
    const ql_sweep_key *keys; /* every combination of their values is measured */
    size_t key_count;
    int repeats;
    const char *folder;
    ql_job_settings placement; /* its threads, hosts, ssh, machine and say */
    /* Before each run, of which `done` are over. */
    void (*progress)(const ql_sweep *sweep, size_t row, size_t done, void *context);
    bool (*interrupted)(void *context); /* asked between runs; ql_job_interrupt ends the one under way */
    void *context;
} ql_sweep_request;

/* ---- What was found; a figure that does not exist is NaN ---- */

/* One run. */
typedef struct {
    double seconds, compute_s, communicate_s, idle_s; /* the last three are sums over the nodes */
    double ratio, evaluations, bytes;
    double work;            /* evaluations and gradient passes */
    double master_s;        /* an estimate of the computing that only node 0 can do */
    double busiest_links_s; /* the most communication of any node */
    int busiest_node, unused_nodes, hosts_lost;
    int nodes_here; /* on this machine */
} ql_sweep_sample;

typedef struct {
    size_t curve;
    int nodes, hosts, depth;
    char topology[32];
    bool listed;              /* only a baseline on one node may not be */
    int repeats;              /* that are done */
    ql_sweep_sample *samples; /* the quickest first */
    /* The rest is for a row with a repeat done. */
    ql_sweep_sample median;
    double speedup, efficiency;
    bool crowded; /* this machine has more nodes than cores for them */
} ql_sweep_row;

/* The rows with one shape and one value of each key, by number of nodes. The first has one node. */
typedef struct {
    const char *shape;
    size_t choices[QL_SWEEP_KEY_LIMIT]; /* which value of each key */
    char *label;                        /* what sets it apart; "" if it is alone */
    ql_sweep_row *rows;
    size_t measured;           /* how many rows, from the first, have been measured */
    int seats;                 /* the nodes that this machine has cores for */
    int recommended;           /* 0, like the sentences, unless several nodes were measured */
    char *bottleneck, *advice; /* sentences */
} ql_sweep_curve;

/* ratio = coefficient * value ^ exponent, over one key's values with all else held. */
typedef struct {
    size_t key, points;
    const ql_sweep_row *row;             /* the first of those fitted */
    double coefficient, exponent, error; /* the exponent's standard error needs three points */
    char *sentence;
} ql_sweep_fit;

struct ql_sweep {
    const ql_sweep_request *request;
    const char *name;    /* the job's */
    const char *machine; /* NULL unless it is simulated */
    const char *status;  /* "finished", "interrupted" or "failed" */
    int64_t seed;
    int repeats;
    bool splits_rows; /* the method has shards, and no population */
    size_t curve_count, rows_per_curve, row_count, fit_count;
    ql_sweep_curve *curves;
    ql_sweep_row *rows;
    ql_sweep_fit *fits;
    char *method; /* a sentence on how it was measured */
    char *notes;  /* lines of warning, perhaps none */
    char *json;   /* the text of ratio.json */
    char *folder; /* with ratio.json, ratio.csv and ratio.html */
};

/* Checks every row, measures them, and saves the findings. A sweep that is interrupted, which is QL_OK, or
 * that fails still gives the rows that are done. With none done *sweep is NULL, and an interruption is
 * QL_CANCELLED. The job is left as it was written, and must outlive the sweep. */
ql_status ql_sweep_run(ql_job *job, const ql_sweep_request *request, ql_sweep **sweep);
/* Accepts NULL. */
void ql_sweep_free(ql_sweep *sweep);

static inline bool ql_sweep_shows(const ql_sweep_row *row) {
    return row->listed && row->repeats > 0;
}

/* Half the range of a measured row's times, as a share of their median. */
static inline double ql_sweep_spread(const ql_sweep_row *row) {
    return (row->samples[row->repeats - 1].seconds - row->samples[0].seconds) / 2 / row->median.seconds;
}

#endif
