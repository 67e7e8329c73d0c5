#include "plan/summary.h"

#include "plan/forecast.h"

#include <quadlink/internal/units.h>

#include <inttypes.h>

/* Unlimited cores must shorten the time to this share to matter, and twice the population to the next. */
#define CORES_MATTER 0.95
#define POPULATION_MATTERS 0.9

static void put_times(const ql_plan *plan, const ql_forecast *forecast, ql_writer *out) {
    ql_put_format(
        out, "Forecast: %s for %" PRId64 " trials on %" PRId64 " cores, %s, with the cores %.0f%% busy.\n",
        ql_figure_duration(forecast->mean_s).text, plan->offspring, plan->processors,
        plan->selection == QL_PLAN_GENERATIONAL ? "in generations" : "without generations",
        100 * forecast->utilization);
    const ql_plan_run *run = &plan->run;
    if (run->processors > 0)
        ql_put_format(out, "The run %s %s for %" PRId64 " trials on %" PRId64 " cores.\n",
                      run->finished ? "took" : "has so far taken",
                      ql_figure_duration(ql_plan_seconds(run->time_ns)).text, run->trials, run->processors);
    if (run->processors > 0 && !run->hosts_known)
        ql_put_format(out, "It has not recorded its hosts, so its cores were taken as one host; --set "
                           "hosts=... corrects that.\n");
    if (forecast->fewest_processors)
        ql_put_format(out, "%" PRId64 " cores suffice: no number of cores is more than 1%% faster.\n",
                      forecast->fewest_processors);
}

ql_status ql_plan_summarise(const ql_plan *plan, ql_plan_outcome *outcome) {
    ql_plan_model model = (ql_plan_model)plan->selection;
    const ql_forecast *forecast = &outcome->forecasts[model];
    ql_plan larger = *plan;
    larger.population =
        2 * plan->population < QL_POPULATION_LIMIT ? 2 * plan->population : QL_POPULATION_LIMIT;
    bool can_grow = ql_plan_individuals(&larger) > ql_plan_individuals(plan);
    double unlimited_s = 0, larger_s = forecast->mean_s;
    QL_TRY(ql_forecast_mean(plan, model, true, &unlimited_s));
    if (can_grow)
        QL_TRY(ql_forecast_mean(&larger, model, false, &larger_s));
    bool cores_matter = unlimited_s < CORES_MATTER * forecast->mean_s;

    ql_writer text = {0};
    put_times(plan, forecast, &text);
    if (!cores_matter && plan->population >= plan->offspring) {
        outcome->limit = "offspring";
        ql_put_format(&text,
                      "The budget is the limit, and not the cores: every trial is under way from the start.\n"
                      "To try a larger one, give --set offspring=N.\n");
    } else if (!cores_matter || larger_s < POPULATION_MATTERS * forecast->mean_s) {
        outcome->limit = "population";
        ql_put_format(&text,
                      "The limit is %s, and not the cores: only %" PRId64 " trials are under way at once.\n",
                      model == QL_PLAN_GENERATIONAL || plan->run.processors == 0
                          ? "the population"
                          : "the number of trials at once (search.parallel)",
                      plan->population);
        if (can_grow)
            ql_put_format(&text,
                          "With %" PRId64
                          " it would take %s. To try other numbers, give --vary population=A,B.\n",
                          ql_plan_individuals(&larger), ql_figure_duration(larger_s).text);
    } else {
        outcome->limit = "processors";
        ql_put_format(&text, "The hosts are the limit: with unlimited ones it would take %s.\n",
                      ql_figure_duration(unlimited_s).text);
    }
    return ql_writer_take_text(&text, &outcome->summary);
}
