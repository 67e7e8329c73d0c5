/* Reading PROGRESS lines. */
#include "support/property.h"

#include "program/output.h"

#include <stdio.h>

static const ql_objective objectives[] = {{"loss", false}, {"gain", true}};
static const ql_problem single = {.objectives = objectives, .objective_count = 1},
                        pair = {.objectives = objectives, .objective_count = 2};

static void lines_are_read_as_programs_print_them(dice *rolls) {
    static const struct {
        const ql_problem *problem;
        const char *text;
        double row[3]; /* a step of 0 if it is no report */
    } cases[] = {{&single, "PROGRESS 3 0.25\n", {3, 0.25}},
                 {&single, " PROGRESS           3  2.5D-01\r\n", {3, 0.25}},
                 {&single, "PROGRESS 3.0-2.5000\n", {3, -2.5}},
                 {&single, "\033[32mPROG\033[1mRESS\033[0m 0.5 1e3\r", {0.5, 1000}},
                 {&single, " 40%|####  | 4/10 [00:01<00:02, 3it/s]PROGRESS 4/10: 7", {4, 7}},
                 {&single, "INFO:root:PROGRESS: 2, 5 seconds=9\n", {2, 5}},
                 {&single, "PROGRESS 2 nan\n", {2, INFINITY}},
                 {&single, "PROGRESS 2 -inf\n", {2, INFINITY}},
                 {&single, "PROGRESS 2 ******\n", {2, INFINITY}},
                 {&pair, "PROGRESS 8 1 2 ?\n", {8, 1, -2}},
                 {&pair, "PROGRESS 8 gain= 2 rate=fast loss=1\n", {8, 1, -2}},
                 {&pair, "PROGRESS 8 gain=2\n", {8, NAN, -2}},
                 {&pair, "PROGRESS 8 1\n", {0}},
                 {&single, "PROGRESS 3 0,25\n", {0}},
                 {&single, "PROGRESS 50 %\nPROGRESS 0 1\nPROGRESS nan 1\n", {0}},
                 {&single, "+ echo PROGRESS 1 2\nIN_PROGRESS 1 2\nprint('PROGRESS 1 2')\n", {0}}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        ql_output output = {.progress.problem = cases[i].problem};
        for (const char *at = cases[i].text; *at;) {
            size_t size = (size_t)roll_size(rolls, 1, (int)strlen(at));
            ql_output_add(&output, at, size);
            at += size;
        }
        ql_output_finish(&output);
        assert_int_equal(output.progress.rows.count,
                         cases[i].row[0] > 0 ? 1 + cases[i].problem->objective_count : 0);
        for (size_t k = 0; k < output.progress.rows.count; k++)
            if (!isnan(cases[i].row[k]) ? output.progress.rows.items[k] != cases[i].row[k]
                                        : !isnan(output.progress.rows.items[k]))
                fail_msg("%s", cases[i].text);
        ql_output_clear(&output);
    }
}

static void a_flood_leaves_a_few_reports(void **state) {
    (void)state;
    ql_output output = {.progress.problem = &single};
    for (int step = 1; step <= 40000; step++) {
        char line[40];
        ql_output_add(&output, line, (size_t)snprintf(line, sizeof line, "PROGRESS %d 1\n", step));
    }
    assert_true(output.progress.read == 40000 && output.progress.rows.count == 24);
    assert_true(output.progress.rows.items[0] == 16 && output.progress.rows.items[22] == 32768);
    ql_output_clear(&output);
}

int main(void) {
    const struct CMUnitTest tests[] = {property_test(lines_are_read_as_programs_print_them, 20),
                                       cmocka_unit_test(a_flood_leaves_a_few_reports)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
