#include "command.h"
#include "show/forecast.h"
#include "show/terminal.h"
#include "vary.h"

#include <stdlib.h>

static const struct poptOption flags[] = {
    QL_OPTION("cores", QL_FLAG_CORES, "N", "the cores of all hosts together; short for --set processors=N"),
    QL_SWITCH("minimum", QL_FLAG_MINIMUM,
              "also find the fewest processors that come within 1% of unlimited ones"),
    QL_OPTION("vary", QL_FLAG_VARY, "KEY=A,B", "try each value, as in processors=76,128; repeatable"),
    QL_OPTION("set", QL_FLAG_SET, "KEY=VALUE",
              "override a key, as in steps.simulate.parallel=20; the value is YAML; repeatable"),
    QL_OPTION("seed", QL_FLAG_SEED, "N", "short for --set seed=N (default: the plan's, or one is drawn)"),
    QL_OPTION("out", QL_FLAG_OUT, "DIR",
              "the folder for the logs and the page (default: a new one under runs/)"),
    QL_SWITCH("json", QL_FLAG_JSON, "print the result as JSON on stdout, and nothing else there"),
    POPT_TABLEEND,
};

static ql_status set(ql_plan_study *study, const char *text) {
    ql_assignment assignment;
    QL_TRY(ql_assignment_parse(text, &assignment));
    ql_status status = ql_plan_study_set(study, assignment.key, assignment.value, assignment.origin);
    free(assignment.origin);
    return status;
}

static ql_status vary(ql_plan_study *study, const char *text) {
    ql_vary_flag variation = {0};
    ql_status status = ql_vary_flag_parse(text, &variation);
    if (status == QL_OK) {
        char origin[160];
        snprintf(origin, sizeof origin, "--vary %s", variation.key);
        status = ql_plan_study_vary(study, variation.key, variation.values, variation.count, origin);
    }
    ql_vary_flag_clear(&variation);
    return status;
}

static ql_status carry_out(const ql_arguments *arguments, ql_plan_study **study) {
    QL_TRY(ql_plan_study_load(arguments->operands[0], study));
    for (size_t i = 0; i < arguments->flag_count; i++) {
        const ql_given_flag *given = &arguments->flags[i];
        if (given->flag == QL_FLAG_SET)
            QL_TRY(set(*study, given->value));
        else if (given->flag == QL_FLAG_SEED)
            QL_TRY(ql_plan_study_set(*study, "seed", given->value, "--seed"));
        else if (given->flag == QL_FLAG_CORES)
            QL_TRY(ql_plan_study_set(*study, "processors", given->value, "--cores"));
        else if (given->flag == QL_FLAG_VARY)
            QL_TRY(vary(*study, given->value));
    }
    return ql_plan_study_run(*study, ql_flag_value(arguments, QL_FLAG_MINIMUM),
                             ql_flag_value(arguments, QL_FLAG_OUT));
}

static void print_caveats(const ql_plan_study *study) {
    const char *last = "";
    for (size_t i = 0; i < ql_plan_study_case_count(study); i++) {
        const char *caveat = ql_plan_study_outcome(study, i)->caveat;
        if (caveat && strcmp(caveat, last) != 0)
            ql_print(stderr, "note: %s\n", last = caveat);
    }
}

static int plan(const ql_arguments *arguments) {
    ql_plan_study *study = NULL;
    ql_status status = carry_out(arguments, &study);
    if (status == QL_OK) {
        print_caveats(study);
        if (ql_flag_value(arguments, QL_FLAG_JSON))
            ql_print_data(ql_plan_study_json(study), strlen(ql_plan_study_json(study)));
        else
            ql_print_study(study);
    }
    int exit_status = ql_exit_status(status);
    ql_plan_study_free(study);
    return exit_status;
}

const ql_command ql_command_plan = {
    .name = "plan",
    .operands = {"DIR|PLAN.yaml"},
    .summary = "predict a run's time on other cores, or a pipeline's",
    .details =
        "Simulates a pipeline under generational and steady-state selection. A run's folder gives\n"
        "its steps, their measured times, its hosts and its search. In a plan's file, each step takes\n"
        "`parallel` processors at once, for time / parallel. A plan looks like this:\n\n"
        "    population: 8\n"
        "    offspring: 80\n"
        "    processors: 76\n"
        "    steps:\n"
        "      - {name: prepare, time: 80m}\n"
        "      - {name: simulate, time: {normal: [180h, 15h]}, parallel: 4}\n",
    .flags = flags,
    .run = plan,
};
