/* The Pareto front, as front.csv, in result.json and for callers in C. */
#include "result/result.h"

#include <quadlink/internal/columns.h>

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static json_t *reference_of(const ql_problem *problem, const double *point) {
    if (!point)
        return json_null();
    json_t *reference = json_object();
    for (size_t i = 0; i < problem->objective_count; i++)
        reference = ql_json_with(reference, problem->objectives[i].name, ql_json_number(point[i]));
    return reference;
}

/* Each objective's best and worst value on the front. */
static json_t *ranges_of(const ql_problem *problem, const ql_scored *members, size_t count) {
    json_t *ranges = json_object();
    for (size_t i = 0; i < problem->objective_count && count > 0; i++) {
        double least = members[0].values[i], most = least;
        for (size_t member = 1; member < count; member++) {
            least = fmin(least, members[member].values[i]);
            most = fmax(most, members[member].values[i]);
        }
        bool maximize = problem->objectives[i].maximize;
        ranges = ql_json_with(
            ranges, problem->objectives[i].name,
            json_pack("{sf sf}", "best", maximize ? most : least, "worst", maximize ? least : most));
    }
    return ranges;
}

/* A cheap fitness may have a parameter or a value named id, which keeps its heading. */
static void put_id_heading(const ql_problem *problem, ql_writer *scratch, ql_writer *out) {
    size_t parameters = ql_space_parameter_count(problem->space),
           columns = parameters + ql_reported_count(problem);
    bool taken = true;
    for (size_t prefixes = 0; taken && !scratch->failed; prefixes++) {
        scratch->size = 0;
        for (size_t i = 0; i < prefixes; i++)
            ql_put_format(scratch, "trial_");
        ql_put_format(scratch, "id");
        taken = false;
        for (size_t i = 0; i < columns; i++)
            taken |= strcmp(ql_writer_text(scratch), i < parameters
                                                         ? ql_space_parameter_name(problem->space, i)
                                                         : ql_reported_name(problem, i - parameters)) == 0;
    }
    out->failed |= scratch->failed;
    ql_put_format(out, ",%s", ql_writer_text(scratch));
}

/* The id comes last, so that a program may go on counting the other columns from the left. */
static ql_status add_table(ql_result *result, const ql_problem *problem, const ql_scored *members,
                           size_t count, ql_sources *sources) {
    ql_writer text = {0}, scratch = {0};
    ql_put_candidate_header(problem, &text);
    put_id_heading(problem, &scratch, &text);
    for (size_t i = 0; i < count; i++) {
        ql_put_u8(&text, '\n');
        ql_put_candidate_cells(problem, &members[i], &scratch, &text);
        ql_put_format(&text, ",%" PRIu64, ql_sources_find(sources, problem, &members[i], false, NULL));
    }
    ql_put_u8(&text, '\n');
    ql_writer_free(&scratch);
    return ql_writer_take_text(&text, &result->front);
}

static void put_member(const ql_problem *problem, const ql_scored *member, ql_sources *sources,
                       ql_writer *out) {
    json_t *values = ql_values_json(problem, member->values);
    out->failed |= !values;
    ql_put_format(out,
                  "{\"id\":%" PRIu64 ",\"values\":", ql_sources_find(sources, problem, member, false, NULL));
    ql_put_json(out, values, JSON_COMPACT);
    ql_put_format(out, ",\"params\":");
    ql_space_put_json(problem->space, member->genome->data, out);
    ql_put_raw(out, "}", 2);
    json_decref(values);
}

/* As text, which for long genomes is many times smaller than Jansson's objects. */
static ql_status add_members(ql_result *result, const ql_problem *problem, const ql_scored *members,
                             size_t count, ql_sources *sources) {
    QL_TRY(ql_list_reserve(&result->member_starts, count));
    for (size_t i = 0; i < count; i++) {
        result->member_starts.items[result->member_starts.count++] = result->members.size;
        put_member(problem, &members[i], sources, &result->members);
    }
    return ql_writer_status(&result->members);
}

ql_status ql_result_front_member(const ql_result *result, size_t index, ql_result **member) {
    size_t count = result->members.failed ? 0 : result->member_starts.count;
    *member = NULL;
    if (index >= count)
        return ql_fail(QL_INVALID, "the front has %zu members, so there is no number %zu", count, index);
    const char *text = ql_writer_text(&result->members) + result->member_starts.items[index];
    ql_result *made = calloc(1, sizeof *made);
    if (!made || !(made->json = strdup(text)) ||
        !(made->document = json_loads(text, JSON_DECODE_INT_AS_REAL, NULL))) {
        ql_result_free(made);
        return ql_out_of_memory();
    }
    *member = made;
    return QL_OK;
}

ql_status ql_result_add_front(ql_result *result, const ql_problem *problem, const ql_totals *totals,
                              ql_sources *sources) {
    const ql_scored *members;
    size_t count = ql_front_members(totals->front, &members);
    QL_TRY(add_table(result, problem, members, count, sources));
    QL_TRY(add_members(result, problem, members, count, sources));
    double hypervolume = ql_front_hypervolume(totals->front);
    json_t *front = json_pack("{sI sb so sb so so}", "size", (json_int_t)count, "feasible",
                              count > 0 && ql_violation(problem, members[0].values) == 0, "hypervolume",
                              ql_json_number(hypervolume), "estimated", ql_front_is_estimated(totals->front),
                              "reference", reference_of(problem, ql_front_reference(totals->front)),
                              "objectives", ranges_of(problem, members, count));
    return json_object_set_new(result->document, "front", front) == 0 ? QL_OK : ql_out_of_memory();
}
