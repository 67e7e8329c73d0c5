/* A study as a web page. */
#include "plan/study.h"
#include <quadlink/internal/chart.h>

#include <quadlink/internal/units.h>

#include <inttypes.h>
#include <stdio.h>

/* A chart of every processor can take 300 kB, so only so many cases get a pair. */
enum { CASES_IN_FULL = 8, USE_POINTS = 200 };

static const ql_colour model_colours[QL_PLAN_MODELS] = {QL_BLUE, QL_ORANGE};

/* A row for each figure, so that three columns do, and the table fits a phone. */
static void add_figures(ql_page *page, const ql_plan_outcome *outcome) {
    static const char *const times[] = {"Mean time", "Standard deviation", "5% of repeats end within",
                                        "95% of repeats end within"};
    const ql_forecast *first = outcome->forecasts, *end = first + QL_PLAN_MODELS;
    ql_page_table(page, "lrr", (const char *const[]){"Figure", "Generational", "Steady state"});
    for (size_t i = 0; i < sizeof times / sizeof *times; i++) {
        ql_page_cell(page, "%s", times[i]);
        for (const ql_forecast *each = first; each < end; each++) {
            const double times_s[] = {each->mean_s, each->sd_s, each->p05_s, each->p95_s};
            ql_page_cell(page, "%s", ql_figure_duration(times_s[i]).text);
        }
    }
    ql_page_cell(page, "Utilization");
    for (const ql_forecast *each = first; each < end; each++)
        ql_page_cell(page, "%.1f%%", 100 * each->utilization);
    ql_page_cell(page, "Idle time over active time");
    for (const ql_forecast *each = first; each < end; each++)
        ql_page_cell(page, "%.2f", each->idle_to_active);
    if (first->fewest_processors == 0)
        return;
    ql_page_cell(page, "Fewest processors");
    for (const ql_forecast *each = first; each < end; each++)
        ql_page_cell(page, "%" PRId64, each->fewest_processors);
}

static void add_use(ql_page *page, const ql_plan_study *study, size_t index) {
    double times_s[USE_POINTS], active[QL_PLAN_MODELS][USE_POINTS];
    double processors = (double)study->cases[index].plan.processors, span_s = 0;
    ql_series series[QL_PLAN_MODELS + 1];
    for (ql_plan_model model = 0; model < QL_PLAN_MODELS; model++) {
        span_s = ql_plan_study_use(study, index, model, active[model], USE_POINTS);
        for (size_t i = 0; i < USE_POINTS; i++) {
            times_s[i] = span_s * ((double)i + 0.5) / USE_POINTS;
            active[model][i] *= processors;
        }
        series[model + 1] =
            (ql_series){ql_plan_model_names[model], model_colours[model], QL_LINE, USE_POINTS, .x = times_s,
                        .y = active[model]};
    }
    const double ends_s[] = {0, span_s}, all[] = {processors, processors};
    series[0] = (ql_series){"the cluster", QL_GREY, QL_DASHED, 2, .x = ends_s, .y = all};
    ql_page_plot(page, &(ql_plot){"Active processors in the first repeat",
                                  {"Simulated time", .from_zero = true, .duration = true},
                                  {"Processors", .from_zero = true, .whole = true},
                                  series,
                                  QL_PLAN_MODELS + 1});
}

static void add_schedule(ql_page *page, const ql_plan_case *studied, int model) {
    const ql_plan *plan = &studied->plan;
    const ql_schedule *schedule = &studied->schedules[model];
    ql_legend_entry steps[QL_STEP_LIMIT];
    for (size_t i = 0; i < plan->step_count; i++)
        steps[i] = (ql_legend_entry){plan->steps[i].name, (ql_colour)i};
    ql_lanes *lanes = ql_lanes_new((size_t)plan->processors, ql_plan_case_span_s(studied));
    for (size_t i = 0; i < schedule->firing_count; i++) {
        const ql_firing *firing = &schedule->firings[i];
        for (int64_t k = 0; k < plan->steps[firing->step].parallel; k++)
            ql_lanes_add(lanes, schedule->processors[firing->first_processor + k],
                         ql_plan_seconds(firing->start), ql_plan_seconds(firing->stop),
                         steps[firing->step].colour, QL_NO_KEY);
    }
    char title[64];
    snprintf(title, sizeof title, "Each processor: %s", ql_plan_model_names[model]);
    ql_page_lanes(page, title, lanes, steps, plan->step_count);
    ql_lanes_free(lanes);
}

static void add_case(ql_page *page, const ql_plan_study *study, size_t index) {
    const ql_plan_case *studied = &study->cases[index];
    const ql_plan_outcome *outcome = &studied->outcome;
    if (study->varied_count)
        ql_page_heading(page, "Case %zu: %s", index + 1, outcome->label);
    if (outcome->summary)
        ql_page_note(page, "%s", outcome->summary);
    for (int model = 0; model < QL_PLAN_MODELS; model++)
        ql_page_fact(page, ql_plan_model_names[model], "%s",
                     ql_figure_duration(outcome->forecasts[model].mean_s).text);
    ql_page_fact(page, "speed-up of the steady state", "%.2f", outcome->speedup);
    ql_page_note(page, "%s", outcome->description);
    if (outcome->caveat)
        ql_page_banner(page, QL_BANNER_NOTICE, "Note: %s.", outcome->caveat);
    add_figures(page, outcome);
    add_use(page, study, index);
    for (int model = 0; model < QL_PLAN_MODELS && index < CASES_IN_FULL; model++)
        add_schedule(page, studied, model);
}

static void add_comparison(ql_page *page, const ql_plan_study *study) {
    ql_page_table(
        page, "lrrrr",
        (const char *const[]){"Case", "Generational", "Idle / active", "Steady state", "Idle / active"});
    for (size_t i = 0; i < study->case_count; i++) {
        const ql_plan_outcome *outcome = &study->cases[i].outcome;
        ql_page_cell(page, "%zu: %s", i + 1, outcome->label);
        for (int model = 0; model < QL_PLAN_MODELS; model++) {
            ql_page_cell(page, "%s", ql_figure_duration(outcome->forecasts[model].mean_s).text);
            ql_page_cell(page, "%.2f", outcome->forecasts[model].idle_to_active);
        }
    }
    if (study->case_count > CASES_IN_FULL)
        ql_page_note(page, "The first %d cases have charts of each processor. All have logs.", CASES_IN_FULL);
}

ql_status ql_plan_study_write_page(const ql_plan_study *study) {
    char path[PATH_MAX], title[NAME_MAX + 16];
    QL_TRY(ql_folder_path(path, study->folder.path, QL_PLAN_PAGE_FILE));
    const char *slash = strrchr(study->path, '/');
    snprintf(title, sizeof title, "Plan: %s", slash ? slash + 1 : study->path);
    ql_page page;
    ql_page_begin(&page, title);
    ql_page_banner(&page, QL_BANNER_NOTICE, "Every figure here is simulated from the times in the plan.");
    if (study->varied_count)
        add_comparison(&page, study);
    for (size_t i = 0; i < study->case_count; i++)
        add_case(&page, study, i);
    return ql_page_save(&page, path);
}
