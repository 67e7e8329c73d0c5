/* The sections of report.html. Each bounds what it shows, so that the page stays under 10 MB. */
#ifndef REPORT_RUN_SECTIONS_H
#define REPORT_RUN_SECTIONS_H

#include "record/record.h"
#include "run/members.h"

#include <quadlink/internal/chart.h>
#include <quadlink/internal/folder.h>
#include <quadlink/internal/json.h>

#include <quadlink/internal/numeral.h>
#include <quadlink/internal/units.h>
#include <quadlink/internal/yaml.h>

#include <math.h>

typedef struct {
    int id, host, parent; /* the last is a place in the list, or -1 */
    int merged_hosts;     /* not 0 if it stands for the nodes of so many that went long ago */
    double evaluations, seconds[3], bytes; /* computing, communicating and idle; sent and received */
    double lost_s, left_s;                 /* NAN unless its host was lost, or left */
} ql_reported_node;

typedef struct {
    const char *folder;
    json_t *result;              /* or if the run is live, its status */
    bool live;                   /* it has not ended */
    const ql_run_record *record; /* ql_report_load sets it if it is NULL, and all the rest */
    char name[NAME_MAX + 1];     /* of the folder */
    ql_yaml *job;
    ql_writer job_text;
    const ql_problem *problem; /* NULL for a network */
    ql_problem *own_problem;
    ql_run_record *own_record;
    ql_members members;
    bool failed;
    bool may_be_cut; /* a file may be, by a full disk or because it is being written */
    bool simulated;
    bool spread; /* over several real hosts */
    ql_reported_node *nodes;
    size_t node_count;
    ql_page page;
} ql_report;

/* Reads all but the nodes. `front` is the text of front.csv, or NULL to read that too. Clear it either way.
 */
ql_status ql_report_load(ql_report *report, const char *front);
/* It leaves the result. */
void ql_report_clear(ql_report *report);

/* ---- The score that the run is judged by ---- */

bool ql_report_has_front(const ql_report *report);
bool ql_report_has_constraints(const ql_report *report);
const char *ql_report_score_name(const ql_report *report);
bool ql_report_maximizes(const ql_report *report);
/* NAN unless there is one answer, and it is feasible. */
double ql_report_answer_value(const ql_report *report);
/* The evaluations so far, as the record's curve counts them. */
double ql_report_length(const ql_report *report);
/* A parameter's largest share of any objective, or NAN. */
double ql_report_share(const ql_report *report, const char *parameter);

/* ---- Sections ---- */

void ql_report_outcome(ql_report *report);
void ql_report_live_banner(ql_report *report);
void ql_report_activity(ql_report *report);
void ql_report_answer(ql_report *report);
/* Parts of that, for the result's `best`: what was sought and whether it is feasible; a table of constraints.
 */
void ql_report_standing(ql_report *report, json_t *best);
void ql_report_margins(ql_report *report, json_t *best);
/* The answer of a result that has `train`: its scores, its warnings and its data. */
void ql_report_network(ql_report *report);
/* A note on what the history's loss is. Nothing unless the job trains a network; it needs no `train`. */
void ql_report_explain_loss(ql_report *report);
ql_status ql_report_convergence(ql_report *report);
ql_status ql_report_front(ql_report *report);
ql_status ql_report_nodes(ql_report *report);
ql_status ql_report_topology(ql_report *report);
ql_status ql_report_hosts(ql_report *report);
ql_status ql_report_improvement(ql_report *report);
void ql_report_importance(ql_report *report);
ql_status ql_report_trials(ql_report *report);
ql_status ql_report_explorer(ql_report *report);
void ql_report_timeline(ql_report *report);
ql_status ql_report_failures(ql_report *report);

/* ---- Numbers ---- */

/* Appends a value of the answer, and of a list so many items. `parameter` is its map in the job, or NULL. */
void ql_put_answer_value(const json_t *value, const ql_yaml *parameter, size_t most_items, ql_writer *out);
/* It sorts the values, of which there must be some. */
double ql_median(double *values, size_t count);

/* With six digits, or a dash for NAN. */
static inline ql_numeral ql_report_numeral(double value) {
    return isnan(value) ? (ql_numeral){"–"} : ql_number_format(value, 6);
}

#endif
