#include "show/summary.h"
#include "show/terminal.h"
#include "show/units.h"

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

static void print_bar(work done) {
    double total = done.computing + done.communication + done.idle;
    double scale = total > 0 ? BAR_WIDTH / total : 0;
    int computing = (int)lround(done.computing * scale);
    if (computing == 0 && done.evaluations > 0)
        computing = 1; /* a node that worked must not look as if it did not */
    int busy = (int)fmax(computing, round((done.computing + done.communication) * scale));
    ql_print_strip(stdout, QL_GREEN, "█", computing);
    ql_print_strip(stdout, QL_YELLOW, "▒", busy - computing);
    ql_print_strip(stdout, QL_FAINT, "·", BAR_WIDTH - busy);
}

static void print_row(const char *label, int label_width, work done) {
    printf("%*s %11s %9s %9s %9s %8s %8s  ", label_width, label, ql_figure_count(done.evaluations).text,
           ql_figure_duration(done.computing).text, ql_figure_duration(done.communication).text,
           ql_figure_duration(done.idle).text, ql_figure_bytes(done.sent).text,
           ql_figure_bytes(done.received).text);
    print_bar(done);
    putchar('\n');
}

static void print_group(const ql_result *result, size_t begin, size_t end, int label_width) {
    char label[48];
    int length = snprintf(label, sizeof label, "%.0f", fact(result, begin, "id"));
    if (end - begin > 1)
        snprintf(label + length, sizeof label - (size_t)length, "-%.0f", fact(result, end - 1, "id"));
    print_row(label, label_width, work_of(result, begin, end, (double)(end - begin)));
}

void ql_print_nodes(const ql_result *result) {
    size_t count = ql_result_count(result, "nodes");
    if (count == 0)
        return;
    size_t group = count <= MOST_ROWS ? 1 : (count - 1 + GROUPS - 1) / GROUPS;
    int label_width = group == 1 ? (int)sizeof "node" - 1 : (int)sizeof "1000-1255" - 1;
    printf("\n%s%*s %11s %9s %9s %9s %8s %8s%s\n", ql_style_code(stdout, QL_BOLD), label_width, "node",
           "evaluations", "computing", "comms", "idle", "sent", "received", ql_style_code(stdout, QL_PLAIN));
    /* The master also selects and breeds, so it keeps a row of its own. */
    print_group(result, 0, 1, label_width);
    for (size_t begin = 1; begin < count; begin += group)
        print_group(result, begin, begin + group < count ? begin + group : count, label_width);
    if (count > 1)
        print_row("all", label_width, work_of(result, 0, count, 1));

    if (group > 1)
        puts("A row for several nodes gives their mean; result.json has each one.");
    double ratio = ql_result_number(result, "ratio");
    if (count > 1 && !isnan(ratio))
        printf("Ratio of computing (█) to communication (▒): %s\n",
               (ratio >= 1000 ? ql_figure_count(ratio) : ql_figure_rate(ratio)).text);
}
