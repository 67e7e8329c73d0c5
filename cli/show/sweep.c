#include "show/sweep.h"

#include "show/terminal.h"

#include <quadlink/internal/units.h>

#include <math.h>
#include <string.h>

enum { PLOT_WIDTH = 14, MOST_VERDICTS = 4 };

void ql_sweep_show_progress(const ql_sweep *sweep, size_t row, size_t done, void *unused) {
    (void)unused;
    const char *label = sweep->curves[sweep->rows[row].curve].label;
    char line[256];
    snprintf(line, sizeof line, "%s %zu of %zu: %s%s%s", sweep->machine ? "simulated run" : "run", done + 1,
             sweep->row_count * (size_t)sweep->repeats, sweep->rows[row].topology, *label ? ", " : "", label);
    int columns = ql_terminal_columns(stderr);
    ql_sweep_end_progress();
    if (columns > 0)
        ql_print(stderr, "%.*s", columns - 1, line);
    else
        ql_print(stderr, "%s\n", line);
    fflush(stderr);
}

void ql_sweep_end_progress(void) {
    if (ql_terminal_columns(stderr) > 0)
        fputs("\r\033[K", stderr);
}

/* Prints up to the end of the line, broken between words on a terminal. */
static void print_prose(const char *text) {
    size_t left = strcspn(text, "\n"), width = (size_t)ql_terminal_columns(stdout);
    const char *space;
    while (width > 0 && left > width && (space = memrchr(text, ' ', width + 1))) {
        ql_print(stdout, "%.*s\n", (int)(space - text), text);
        left -= (size_t)(space + 1 - text);
        text = space + 1;
    }
    ql_print(stdout, "%.*s\n", (int)left, text);
}

/* With one number of nodes, what changes down the table is the ratio. */
typedef struct {
    bool of_ratio;
    double least, most;
} plot;

static plot choose_plot(const ql_sweep *sweep) {
    size_t listed = sweep->rows_per_curve - !sweep->rows[0].listed;
    plot chosen = {listed == 1 && sweep->rows_per_curve == 2 && sweep->request->key_count > 0, INFINITY, 0};
    for (const ql_sweep_row *row = sweep->rows; row < sweep->rows + sweep->row_count; row++) {
        if (!ql_sweep_shows(row))
            continue;
        chosen.least = fmin(chosen.least, chosen.of_ratio ? row->median.ratio : row->speedup);
        chosen.most = fmax(chosen.most, chosen.of_ratio ? row->median.ratio : row->speedup);
    }
    return chosen;
}

static void print_bar(plot scale, const ql_sweep_row *row) {
    double share = scale.of_ratio
                       ? log(2 * row->median.ratio / scale.least) / log(2 * scale.most / scale.least)
                       : row->speedup / fmax(1, scale.most);
    if (share > 0) {
        fputs(" ", stdout);
        ql_print_strip(stdout, QL_GREEN, "█", (int)fmax(1, round(share * PLOT_WIDTH)));
    }
}

static ql_figure figure_of(double value) {
    ql_figure figure = {"-"};
    if (value > 0 && value < 1)
        snprintf(figure.text, sizeof figure.text, "%.2g", value);
    return value >= 1 ? ql_figure_rate(value) : figure;
}

static void print_row(const ql_sweep *sweep, plot scale, const ql_sweep_row *row) {
    const ql_sweep_sample *run = &row->median;
    printf("%5d%c %8s", row->nodes, row->crowded ? '*' : ' ', ql_figure_duration(run->seconds).text);
    if (sweep->repeats > 1) {
        char spread[16];
        snprintf(spread, sizeof spread, "±%.0f%%", 100 * ql_sweep_spread(row));
        printf(row->repeats > 1 ? " %7s" : "      -", spread); /* ± is two bytes */
    }
    printf(" %9s %8s %6s %8s", ql_figure_duration(run->compute_s).text,
           ql_figure_duration(run->communicate_s).text, figure_of(run->ratio).text,
           figure_of(row->speedup).text);
    if (!isnan(row->efficiency))
        printf(" %9.0f%%", 100 * row->efficiency);
    print_bar(scale, row);
    putchar('\n');
}

static void print_table(const ql_sweep *sweep) {
    plot scale = choose_plot(sweep);
    int label_width = 0;
    for (size_t i = 0; scale.of_ratio && i < sweep->curve_count; i++)
        label_width = (int)fmax(label_width, (double)strlen(sweep->curves[i].label));
    printf("\n%s%*snodes  %8s%s computing    comms  ratio speed-up efficiency %s%s\n",
           ql_style_code(stdout, QL_BOLD), label_width, "", "time", sweep->repeats > 1 ? " spread" : "",
           scale.of_ratio ? "log of ratio" : "speed-up", ql_style_code(stdout, QL_PLAIN));
    for (const ql_sweep_curve *curve = sweep->curves; curve < sweep->curves + sweep->curve_count; curve++) {
        if (curve->measured == 0 || !curve->rows[curve->measured - 1].listed)
            break;
        if (*curve->label)
            ql_print(stdout, "%-*s%s", label_width, curve->label, scale.of_ratio ? "" : "\n");
        for (size_t i = 0; i < curve->measured; i++)
            if (curve->rows[i].listed)
                print_row(sweep, scale, &curve->rows[i]);
    }
}

/* If there are many curves, only the first and the last are described. */
static void print_verdicts(const ql_sweep *sweep) {
    size_t count = 0;
    while (count < sweep->curve_count && sweep->curves[count].recommended)
        count++;
    for (size_t i = 0; i < count; i++) {
        const ql_sweep_curve *curve = &sweep->curves[i];
        if (count > MOST_VERDICTS && i > 0 && i < count - 1)
            continue;
        ql_print(stdout, *curve->label ? "\n%s:\n" : "\n%s", curve->label);
        print_prose(curve->bottleneck);
        print_prose(curve->advice);
    }
}

void ql_print_sweep(const ql_sweep *sweep) {
    ql_print(stdout, "%s times of %s", sweep->machine ? "SIMULATED" : "Real", sweep->name);
    printf(sweep->request->shape_count > 1 ? "\n" : ", shape %s\n", sweep->curves->shape);
    print_prose(sweep->method);
    print_table(sweep);
    print_verdicts(sweep);
    if (sweep->fit_count > 0)
        putchar('\n');
    for (size_t i = 0; i < sweep->fit_count; i++)
        print_prose(sweep->fits[i].sentence);
    putchar('\n');
    for (const char *line = sweep->notes; *line; line = strchr(line, '\n') + 1)
        print_prose(line);
}
