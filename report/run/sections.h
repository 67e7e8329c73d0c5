/* The sections of report.html. Each section bounds what it shows, so that
 * the page stays under 2 MB, and reads its file as a stream. */
#ifndef REPORT_RUN_SECTIONS_H
#define REPORT_RUN_SECTIONS_H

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
    json_t *result;
    ql_yaml *job;
    bool failed; /* so a file may be cut short, as by a full disk */
    bool simulated;
    bool spread; /* over several real hosts */
    ql_reported_node *nodes;
    size_t node_count;
    ql_page page;
} ql_report;

void ql_report_outcome(ql_report *report, const char *name);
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
ql_status ql_report_evaluations(ql_report *report);

/* With six digits, or a dash for NAN. */
static inline ql_numeral ql_report_numeral(double value) {
    return isnan(value) ? (ql_numeral){"–"} : ql_number_format(value, 6);
}

/* A row of one of the folder's tables. Row 0 is the header, and every row has as many cells. */
typedef struct {
    size_t index, count;
    const char *text;
    const size_t *starts;
} ql_row;

static inline const char *ql_row_cell(const ql_row *row, size_t column) {
    return row->text + row->starts[column];
}

/* An empty cell gives NAN. */
ql_status ql_row_number(const ql_row *row, size_t column, double *value);
/* An error, also from `visit`, is given the file and the row. */
ql_status ql_report_read_rows(const ql_report *report, const char *name,
                              ql_status (*visit)(void *context, const ql_row *row), void *context);

#endif
