/* The steps of ql_sweep_run, in order. */
#ifndef TOOLS_RATIO_STEPS_H
#define TOOLS_RATIO_STEPS_H

#include <quadlink/internal/job.h>

#include <quadlink/internal/ratio.h>

/* hosts.c: where a row runs. `topology` is the job's, or NULL. */
/* The hosts that the flags or else the job name; 1 if neither does. */
int ql_sweep_host_count(const ql_job_settings *placement, const ql_yaml *topology);
/* The cores that its nodes can use on this machine, when the first `hosts` take part. */
int ql_sweep_cores_here(const ql_job_settings *placement, const ql_yaml *topology, int hosts);
bool ql_sweep_host_is_here(const ql_job_settings *placement, const ql_yaml *topology, int host);
/* Leaves only the first `hosts` in the settings. The caller frees *ssh, which they borrow. */
ql_status ql_sweep_keep_hosts(ql_job_settings *settings, int hosts, char **ssh);

/* rows.c: lays out the curves and their rows. `cores_per_node` serves the default numbers of nodes. */
ql_status ql_sweep_lay_out(ql_sweep *sweep, const ql_yaml *topology, int cores_per_node);

/* row_job.c */
/* Turns a job into what all its rows share: a fixed amount of work, and a topology with no shape. */
ql_status ql_sweep_generalise(ql_job *job, const ql_sweep_request *request);
/* Makes the job that of one row, from what they share. With a NULL row it has each key's first value. */
ql_status ql_sweep_specialise(ql_job *job, const ql_yaml *shared, const ql_sweep *sweep,
                              const ql_sweep_row *row);

/* figures.c */
/* Adds a finished run to its row. */
void ql_sweep_add_sample(const ql_sweep *sweep, ql_sweep_row *row, const ql_result *result,
                         const ql_yaml *topology);
/* Gives each measured row its figures, and the sweep its notes. */
ql_status ql_sweep_derive(ql_sweep *sweep);

/* fit.c */
/* Finds the rows that differ from the fit's first only in its key, and gives their count. */
size_t ql_sweep_fit_points(const ql_sweep *sweep, const ql_sweep_fit *fit, double *values, double *ratios);
ql_status ql_sweep_fit_growth(ql_sweep *sweep);

/* verdict.c: names the bottleneck, and recommends a number of nodes. */
ql_status ql_sweep_judge(const ql_sweep *sweep, ql_sweep_curve *curve);

/* records.c and page.c */
ql_status ql_sweep_write_json(ql_sweep *sweep);
ql_status ql_sweep_save_csv(const ql_sweep *sweep, const char *path);
ql_status ql_sweep_save_page(const ql_sweep *sweep, const char *path);

/* Appends what sets a curve apart, leaving out one key, or with SIZE_MAX none. */
void ql_sweep_put_label(const ql_sweep *sweep, const ql_sweep_curve *curve, size_t without, ql_writer *out);

static inline const char *ql_sweep_value(const ql_sweep *sweep, const ql_sweep_curve *curve, size_t key) {
    return sweep->request->keys[key].values[curve->choices[key]];
}

#endif
