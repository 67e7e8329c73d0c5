/* How each run came out, and which did best. */
#include "compare/compared.h"

/* ---- Scores ---- */

/* Networks are judged on the rows that they did not learn from, if all have some. */
static bool all_have_tests(const ql_compared_runs *compared) {
    for (size_t i = 0; i < compared->count; i++)
        if (!json_object_get(compared->runs[i].result, "test"))
            return false;
    return true;
}

static double score_of(const ql_compared_runs *compared, const ql_report *run) {
    const json_t *front = json_object_get(run->result, "front");
    if (ql_report_has_front(run))
        return json_is_true(json_object_get(front, "feasible")) ? ql_json_member_number(front, "hypervolume")
                                                                : NAN;
    return all_have_tests(compared) ? ql_json_member_number(json_object_get(run->result, "test"), "loss")
                                    : ql_report_answer_value(run);
}

static const char *score_name(const ql_compared_runs *compared, const ql_report *run) {
    return all_have_tests(compared) ? "held-out loss" : ql_report_score_name(run);
}

static double error_of(const ql_report *run) {
    return ql_json_member_number(json_object_get(run->result, "best"), "standard_error");
}

static bool is_noisy(const ql_report *run) {
    return run->problem && run->problem->noisy;
}

static void put_score(const ql_compared_runs *compared, const ql_report *run, ql_compared_part *part) {
    double score = score_of(compared, run), error = error_of(run);
    if (ql_json_member_number(run->result, "failures") < ql_json_member_number(run->result, "evaluations") &&
        json_is_false(json_object_get(
            json_object_get(run->result, ql_report_has_front(run) ? "front" : "best"), "feasible")))
        ql_part_cell(part, "infeasible");
    else
        ql_part_cell(part, "%.100s%s%s%s%s", compared->alike ? "" : score_name(compared, run),
                     compared->alike ? "" : " ", ql_report_numeral(score).text, isnan(error) ? "" : " ± ",
                     isnan(error) ? "" : ql_number_format(error, 2).text);
}

/* ---- Fronts ---- */

static bool dominates(const ql_problem *problem, const double *one, const double *other) {
    bool is_better = false;
    for (size_t i = 0; i < problem->objective_count; i++) {
        if (problem->objectives[i].maximize ? one[i] < other[i] : one[i] > other[i])
            return false;
        is_better |= one[i] != other[i];
    }
    return is_better;
}

static size_t count_feasible(const ql_report *run) {
    return json_is_true(json_object_get(json_object_get(run->result, "front"), "feasible"))
               ? run->members.count
               : 0;
}

static bool is_beaten(const ql_compared_runs *compared, const ql_report *own, const double *values) {
    for (const ql_report *run = compared->runs; run < compared->runs + compared->count; run++)
        for (size_t i = run == own ? 0 : count_feasible(run); i-- > 0;)
            if (dominates(own->problem, run->members.values.items + i * own->problem->objective_count,
                          values))
                return true;
    return false;
}

/* Of an even sample, where there are many. */
static double share_unbeaten(const ql_compared_runs *compared, const ql_report *run) {
    enum { MOST_TRIED = 200 };
    size_t count = count_feasible(run), tried = count < MOST_TRIED ? count : MOST_TRIED, unbeaten = 0;
    for (size_t i = 0; i < tried; i++)
        unbeaten += !is_beaten(compared, run,
                               run->members.values.items + i * count / tried * run->problem->objective_count);
    return tried ? (double)unbeaten / (double)tried : NAN;
}

static void put_front_cells(const ql_compared_runs *compared, const ql_report *run, ql_compared_part *part) {
    double share = share_unbeaten(compared, run);
    ql_part_cell(part, "%s", run->live ? "–" : ql_figure_count((double)run->members.rows).text);
    ql_part_cell(part, "%s%s", ql_report_numeral(round(100 * share)).text, isnan(share) ? "" : "%");
}

bool ql_compared_scores_agree(const ql_compared_runs *compared) {
    const json_t *first = json_object_get(json_object_get(compared->runs->result, "front"), "reference");
    for (size_t i = 1; compared->alike && ql_report_has_front(compared->runs) && i < compared->count; i++)
        if (!json_equal(first,
                        json_object_get(json_object_get(compared->runs[i].result, "front"), "reference")))
            return false;
    return compared->alike;
}

/* ---- The table ---- */

/* The budget that all have spent, if some have spent more and their best can be compared there; or NAN. */
static double common_length(const ql_compared_runs *compared) {
    double least = INFINITY, most = 0;
    for (const ql_report *run = compared->runs; run < compared->runs + compared->count; run++) {
        if (is_noisy(run) || !run->problem || isnan(ql_report_length(run)))
            return NAN;
        least = fmin(least, ql_report_length(run));
        most = fmax(most, ql_report_length(run));
    }
    return ql_compared_scores_agree(compared) && least < most && least > 0 ? least : NAN;
}

static void put_count(ql_compared_part *part, double count) {
    ql_part_cell(part, "%s", isnan(count) ? "–" : ql_figure_count(count).text);
}

static void put_row(const ql_compared_runs *compared, const ql_report *run, double common,
                    ql_compared_part *part) {
    const ql_curve *curve = ql_run_record_curve(run->record);
    double seconds = ql_json_member_number(run->result, "seconds");
    ql_part_cell(part, "%s", run->folder);
    ql_part_cell(part, "%s", ql_json_member_text(run->result, "status"));
    put_score(compared, run, part);
    if (compared->alike && ql_report_has_front(run))
        put_front_cells(compared, run, part);
    if (!isnan(common))
        ql_part_cell(part, "%s", ql_report_numeral(ql_curve_best_at(curve, common)).text);
    put_count(part, ql_json_member_number(run->result, "evaluations"));
    put_count(part, curve->has_best && !is_noisy(run) ? curve->improved.evaluations : NAN);
    put_count(part, ql_json_member_number(run->result, "failures"));
    ql_part_cell(part, "%s%s", isnan(seconds) ? "–" : ql_figure_duration(seconds).text,
                 run->simulated ? " (simulated)" : "");
}

/* ---- The verdict ---- */

static void name_the_best(const ql_compared_runs *compared, ql_compared_part *part) {
    double sign = ql_report_maximizes(compared->runs) ? -1 : 1;
    const ql_report *best = NULL, *second = NULL;
    for (const ql_report *run = compared->runs; run < compared->runs + compared->count; run++) {
        double cost = sign * score_of(compared, run);
        if (isnan(cost) || (is_noisy(run) && run->live))
            continue;
        if (!best || cost < sign * score_of(compared, best)) {
            second = best;
            best = run;
        } else if (!second || cost < sign * score_of(compared, second)) {
            second = run;
        }
    }
    if (!best) {
        ql_part_sentence(part, "No run has a feasible answer that can be trusted yet.");
        return;
    }
    double lead = second ? fabs(score_of(compared, best) - score_of(compared, second)) : INFINITY;
    const char *name = score_name(compared, best), *direction = sign < 0 ? "more" : "less";
    if (second && lead == 0)
        ql_part_sentence(part, "%.300s and %.300s share the best %.100s; %s is better.", best->folder,
                         second->folder, name, direction);
    else
        ql_part_sentence(part, "%.300s has the best %.100s; %s is better.", best->folder, name, direction);
    if (second && lead > 0 && lead < 2 * hypot(error_of(best), error_of(second)))
        ql_part_sentence(part, "Its lead over %.300s is within the noise.", second->folder);
}

static bool share_setting(const ql_compared_runs *compared, const char *section, const char *key) {
    for (size_t i = 1; i < compared->count; i++)
        if (!ql_same_setting(ql_yaml_get(ql_yaml_get(compared->runs[0].job, section), key),
                             ql_yaml_get(ql_yaml_get(compared->runs[i].job, section), key)))
            return false;
    return true;
}

static void put_verdict(const ql_compared_runs *compared, ql_compared_part *part) {
    static const char *const keys[][2] = {
        {"fitness", "command"}, {"fitness", "worker"},      {"fitness", "library"}, {"fitness", "builtin"},
        {"fitness", "steps"},   {"fitness", "constraints"}, {"network", "data"},    {"network", "target"}};
    if (!compared->alike) {
        ql_part_sentence(part, "The runs have different objectives, so they are not ranked.");
        return;
    }
    if (ql_compared_scores_agree(compared))
        name_the_best(compared, part);
    else
        ql_part_sentence(part, "The hypervolumes have different reference points, and cannot be compared; "
                               "search.reference fixes the point.");
    if (ql_report_has_front(compared->runs))
        ql_part_sentence(part,
                         "Unbeaten is the share of a run's front that no member of another's dominates.");
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        if (!share_setting(compared, keys[i][0], keys[i][1])) {
            ql_part_sentence(part, "The jobs differ in %s.%s, so the scores may not measure the same thing.",
                             keys[i][0], keys[i][1]);
            return;
        }
    if (all_have_tests(compared) && !share_setting(compared, "search", "seed"))
        ql_part_sentence(part,
                         "The seed chooses the rows that are held out, so part of a difference may be luck.");
}

void ql_compare_outcomes(const ql_compared_runs *compared, ql_compared_part *part) {
    double common = common_length(compared);
    part->title = "The runs";
    ql_part_cell(part, "Run");
    ql_part_cell(part, "Status");
    ql_part_cell(part, "%s", compared->alike ? score_name(compared, compared->runs) : "Best");
    if (compared->alike && ql_report_has_front(compared->runs)) {
        ql_part_cell(part, "Members");
        ql_part_cell(part, "Unbeaten");
    }
    if (!isnan(common))
        ql_part_cell(part, "Best at %s", ql_figure_count(common).text);
    static const char *const rest[] = {"Evaluations", "Last improved", "Failures", "Time"};
    for (size_t i = 0; i < sizeof rest / sizeof *rest; i++)
        ql_part_cell(part, "%s", rest[i]);
    part->columns = part->cell_count;
    for (size_t i = 0; i < compared->count; i++)
        put_row(compared, &compared->runs[i], common, part);
    put_verdict(compared, part);
}
