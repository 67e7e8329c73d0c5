#include "show/forecast.h"

#include "show/terminal.h"

#include <quadlink/internal/units.h>

#include <inttypes.h>
#include <math.h>

enum { MARGIN = 20, NARROWEST = 16, USUAL = 60, WIDEST = 120, LEVELS = 8 };

static void print_figures(const ql_plan_outcome *outcome) {
    bool minimum = outcome->forecasts[0].fewest_processors > 0;
    printf("%-12s %9s %8s %8s %8s %11s %11s%s\n", "simulated", "mean time", "sd", "5%", "95%", "utilization",
           "idle/active", minimum ? " fewest" : "");
    for (int model = 0; model < QL_PLAN_MODELS; model++) {
        const ql_forecast *forecast = &outcome->forecasts[model];
        printf("%-12s %9s %8s %8s %8s %10.1f%% %11.2f", ql_plan_model_names[model],
               ql_figure_duration(forecast->mean_s).text, ql_figure_duration(forecast->sd_s).text,
               ql_figure_duration(forecast->p05_s).text, ql_figure_duration(forecast->p95_s).text,
               100 * forecast->utilization, forecast->idle_to_active);
        if (minimum)
            printf(" %6" PRId64, forecast->fewest_processors);
        putchar('\n');
    }
    printf("The steady state is %.2f times as fast.\n", outcome->speedup);
}

/* Any use at all shows. */
static void print_row(const double *shares, int width, int row, int rows) {
    static const char *const blocks[LEVELS + 1] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    fputs(ql_style_code(stdout, QL_GREEN), stdout);
    for (int i = 0; i < width && !isnan(shares[i]); i++) {
        double level = fmax(shares[i] > 0, round(shares[i] * rows * LEVELS)) - row * LEVELS;
        fputs(blocks[(int)fmin(fmax(level, 0), LEVELS)], stdout);
    }
    printf("%s\n", ql_style_code(stdout, QL_PLAIN));
}

static void print_use(const ql_plan_study *study, size_t index, int rows) {
    int columns = ql_terminal_columns(stdout);
    int width = columns ? (int)fmin(fmax(columns - MARGIN, NARROWEST), WIDEST) : USUAL;
    double shares[WIDEST], span_s = 0;
    puts("\nActive processors in the first repeat:");
    for (ql_plan_model model = 0; model < QL_PLAN_MODELS; model++) {
        span_s = ql_plan_study_use(study, index, model, shares, (size_t)width);
        for (int row = rows - 1; row >= 0; row--) {
            bool top = row == rows - 1;
            printf("%-12s %4s │", top ? ql_plan_model_names[model] : "", top ? "all" : row ? "" : "none");
            print_row(shares, width, row, rows);
        }
    }
    printf("%*s%*s\n", MARGIN, "0", width - 1, ql_figure_duration(span_s).text);
}

void ql_print_study(const ql_plan_study *study) {
    size_t count = ql_plan_study_case_count(study);
    for (size_t i = 0; i < count; i++) {
        const ql_plan_outcome *outcome = ql_plan_study_outcome(study, i);
        if (*outcome->label) {
            fputs(ql_style_code(stdout, QL_BOLD), stdout);
            ql_print(stdout, "Case %zu: %s", i + 1, outcome->label);
            puts(ql_style_code(stdout, QL_PLAIN));
        }
        if (outcome->summary)
            printf("%s\n", outcome->summary);
        printf("%s\n\n", outcome->description);
        print_figures(outcome);
        print_use(study, i, count == 1 ? 4 : 2);
        putchar('\n');
    }
    if (ql_plan_study_outcome(study, 0)->forecasts[0].fewest_processors)
        puts("The fewest processors are those that finish within 1% of the time on unlimited ones.");
    ql_print(stdout, "Each processor's log and the page " QL_PLAN_PAGE_FILE " are in %s\n",
             ql_plan_study_folder(study));
}
