#include "show/summary.h"
#include "show/terminal.h"

#include <quadlink/internal/job.h>
#include <quadlink/internal/reasons.h>
#include <quadlink/internal/units.h>

#include <math.h>

enum { MOST_ROWS = 32, GROUPS = 16, BAR_WIDTH = 12 };

typedef struct {
    double evaluations, computing, communication, idle, sent, received;
} work;

static double fact(const ql_result *result, size_t node, const char *name) {
    char path[64];
    snprintf(path, sizeof path, "nodes.%zu.%s", node, name);
    return ql_result_number(result, path);
}

/* The sum over the nodes from `begin` up to `end`, divided by `divisor`. */
static work work_of(const ql_result *result, size_t begin, size_t end, double divisor) {
    work sum = {0};
    for (size_t node = begin; node < end; node++) {
        sum.evaluations += fact(result, node, "evaluations") / divisor;
        sum.computing += fact(result, node, "compute_s") / divisor;
        sum.communication += fact(result, node, "communicate_s") / divisor;
        sum.idle += fact(result, node, "idle_s") / divisor;
        sum.sent += fact(result, node, "bytes_sent") / divisor;
        sum.received += fact(result, node, "bytes_received") / divisor;
    }
    return sum;
}

typedef struct {
    char label[48], host[16];
    work done;
} row;

/* The mean of the nodes from `begin` up to `end`. */
static row row_of(const ql_result *result, size_t begin, size_t end) {
    row made = {.done = work_of(result, begin, end, (double)(end - begin))};
    if (end - begin == 1)
        snprintf(made.label, sizeof made.label, "%.0f", fact(result, begin, "id"));
    else
        snprintf(made.label, sizeof made.label, "%.0f-%.0f", fact(result, begin, "id"),
                 fact(result, end - 1, "id"));
    bool one_host = true;
    for (size_t node = begin; node < end; node++)
        one_host &= fact(result, node, "host") == fact(result, begin, "host");
    snprintf(made.host, sizeof made.host, one_host ? "%.0f" : "many", fact(result, begin, "host"));
    return made;
}

/* The columns that say whose row it is. */
typedef struct {
    int label_width;
    bool hosts; /* there are several */
} margin;

static void print_margin(margin left, const char *label, const char *host) {
    printf("%*s", left.label_width, label);
    if (left.hosts)
        printf(" %4s", host);
}

static void print_figures(work done) {
    printf(" %11s %9s %9s %9s %8s %8s", ql_figure_count(done.evaluations).text,
           ql_figure_duration(done.computing).text, ql_figure_duration(done.communication).text,
           ql_figure_duration(done.idle).text, ql_figure_bytes(done.sent).text,
           ql_figure_bytes(done.received).text);
}

/* Bars are drawn against the busiest node and not against the clock: with more nodes than threads, all are
 * mostly idle, and what matters is how evenly they worked. */
static void print_bar(work done, double busiest) {
    double scale = busiest > 0 ? BAR_WIDTH / busiest : 0;
    int computing = (int)lround(done.computing * scale);
    if (computing == 0 && done.evaluations > 0)
        computing = 1; /* a node that worked must not look as if it did not */
    fputs("  ", stdout);
    ql_print_strip(stdout, QL_GREEN, "█", computing);
    ql_print_strip(stdout, QL_YELLOW, "▒",
                   (int)lround((done.computing + done.communication) * scale) - computing);
}

static void print_rows(const ql_result *result, size_t count, size_t group, margin left) {
    /* The master also selects, so it keeps a row of its own. */
    row rows[MOST_ROWS] = {row_of(result, 0, 1)};
    size_t row_count = 1;
    for (size_t begin = 1; begin < count; begin += group)
        rows[row_count++] = row_of(result, begin, begin + group < count ? begin + group : count);
    double busiest = 0;
    for (size_t i = 0; i < row_count; i++)
        busiest = fmax(busiest, rows[i].done.computing + rows[i].done.communication);

    for (size_t i = 0; i < row_count; i++) {
        print_margin(left, rows[i].label, rows[i].host);
        print_figures(rows[i].done);
        print_bar(rows[i].done, busiest);
        putchar('\n');
    }
}

/* Nobody needs advice on a run that was over at once. */
static void print_idle(const ql_result *result) {
    ql_writer text = {0};
    if (ql_result_number(result, "seconds") >= 1)
        ql_explain_idle(ql_result_document(result), &text);
    if (text.size > 0 && !text.failed)
        fputs(ql_writer_text(&text), stdout);
    ql_writer_free(&text);
}

void ql_print_nodes(const ql_result *result) {
    size_t count = ql_result_count(result, "nodes");
    if (count == 0)
        return;
    size_t group = count <= MOST_ROWS ? 1 : (count - 1 + GROUPS - 1) / GROUPS;
    int digits = snprintf(NULL, 0, "%.0f", fact(result, count - 1, "id"));
    digits = digits > 4 ? digits : 4;
    margin left = {.label_width = group == 1 ? digits : 2 * digits + 1};
    for (size_t node = 0; node < count; node++)
        left.hosts |= fact(result, node, "host") > 0;
    printf("\n%s", ql_style_code(stdout, QL_BOLD));
    print_margin(left, "node", "host");
    printf(" %11s %9s %9s %9s %8s %8s%s\n", "evaluations", "computing", "comms", "idle", "sent", "received",
           ql_style_code(stdout, QL_PLAIN));
    double merged = fact(result, count - 1, "merged_hosts");
    print_rows(result, count - (merged > 0), group, left);
    if (count == 1)
        return;
    print_margin(left, "all", "");
    print_figures(work_of(result, 0, count, 1));
    putchar('\n');
    if (group > 1)
        puts("A row for several nodes gives their mean; result.json has each one.");
    if (merged > 0)
        printf("The total includes %.0f more hosts, which went long ago.\n", merged);
    double lost = ql_result_number(result, "hosts_lost");
    if (lost > 0)
        printf("Hosts lost: %.0f. Work that they did not bring back went to other hosts.\n", lost);
    double ratio = ql_result_number(result, "ratio");
    if (!isnan(ratio))
        printf("Ratio of computing (█) to communication (▒): %s\n",
               (ratio >= 1000 ? ql_figure_count(ratio) : ql_figure_rate(ratio)).text);
    print_idle(result);
}
