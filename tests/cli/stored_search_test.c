/* A search that a release saved with ql_ga_save goes on in every later one, to the same bits. Each NAME.saved
 * under stored/ has a NAME.txt, which is what `go_on` below wrote with the release that saved it. */
#include "support/testing.h"

#include <quadlink/ga.h>
#include <quadlink/internal/files.h>

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum { FURTHER_CANDIDATES = 24 };

/* Only sums and products, so that every machine gives the same bits. */
static void score(const ql_candidate *candidate, size_t gene_count, double values[2]) {
    values[0] = values[1] = 0;
    for (size_t i = 0; i < gene_count; i++) {
        double x = candidate->x[i];
        values[0] += (double)(i + 1) * (x - 1) * (x - 1);
        values[1] -= x;
    }
}

static void print_candidate(FILE *out, const ql_ga *ga, const char *label, const ql_candidate *candidate) {
    fprintf(out, "%s %" PRIu64 " %" PRIu32, label, candidate->id, candidate->seed);
    for (size_t i = 0; i < ql_ga_gene_count(ga); i++)
        fprintf(out, " %.17g", candidate->x[i]);
    for (size_t i = 0; candidate->values && i < ql_ga_value_count(ga); i++)
        fprintf(out, " %.17g", candidate->values[i]);
    fputc('\n', out);
}

static void print_best(FILE *out, ql_ga *ga) {
    const ql_candidate *best;
    size_t count;
    assert_int_equal(ql_ga_best(ga, &best, &count), QL_OK);
    fprintf(out, "evaluations %" PRIu64 "\n", ql_ga_evaluations(ga));
    for (size_t i = 0; i < count; i++)
        print_candidate(out, ga, "best", &best[i]);
}

/* Gives false if the candidate should stop early. */
static bool report_twice(ql_ga *ga, uint64_t id, double value) {
    bool worth_finishing = true;
    for (int step = 1; step <= 2; step++)
        assert_int_equal(ql_ga_report(ga, id, step, value, &worth_finishing), QL_OK);
    return worth_finishing;
}

static void go_on(ql_ga *ga, bool reports, FILE *out) {
    print_best(out, ga);
    for (size_t told = 0, count; told < FURTHER_CANDIDATES && !ql_ga_stopped(ga); told += count) {
        const ql_candidate *candidates;
        assert_int_equal(ql_ga_ask(ga, &candidates, &count), QL_OK);
        for (const ql_candidate *each = candidates; each < candidates + count; each++) {
            double values[2];
            score(each, ql_ga_gene_count(ga), values);
            bool finished = !reports || report_twice(ga, each->id, values[0]);
            print_candidate(out, ga, finished ? "asked" : "pruned", each);
            assert_int_equal(ql_ga_tell(ga, each->id, finished ? values : NULL), QL_OK);
        }
    }
    print_best(out, ga);
    if (ql_ga_stopped(ga))
        fprintf(out, "stopped %s\n", ql_ga_stopped(ga));
}

static ql_ga *restore(int format, const char *name) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, SOURCE_FOLDER "/tests/cli/stored/format-%d/searches/%s.saved", format, name);
    ql_writer saved = {0};
    ql_ga *ga = NULL;
    if (ql_file_read(path, SIZE_MAX / 2, &saved) || ql_ga_restore(saved.data, saved.size, &ga))
        fail_msg("%s: %s", name, ql_error_text());
    ql_writer_free(&saved);
    return ga;
}

static ql_ga *save_and_restore(ql_ga *ga) {
    void *bytes;
    size_t size;
    assert_int_equal(ql_ga_save(ga, &bytes, &size), QL_OK);
    ql_ga_free(ga);
    assert_int_equal(ql_ga_restore(bytes, size, &ga), QL_OK);
    free(bytes);
    return ga;
}

/* It does so at once, and also after it has been saved again in today's format. */
static void assert_goes_on_as_it_did(int format, const char *name, bool reports) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, SOURCE_FOLDER "/tests/cli/stored/format-%d/searches/%s.txt", format, name);
    char *expected = read_text_file(path);
    ql_ga *searches[] = {restore(format, name), save_and_restore(restore(format, name))};
    for (size_t i = 0; i < sizeof searches / sizeof *searches; i++) {
        char *text;
        size_t size;
        FILE *out = open_memstream(&text, &size);
        assert_non_null(out);
        go_on(searches[i], reports, out);
        assert_int_equal(fclose(out), 0);
        assert_string_equal(text, expected);
        free(text);
        ql_ga_free(searches[i]);
    }
    free(expected);
}

/* All but the first were saved with candidates that had been asked for and not told. */
static void format_1_goes_on_with_every_method(void **state) {
    (void)state;
    static const char *const names[] = {"unused", "ga",    "noisy",     "separable", "cmaes",
                                        "de",     "nsga2", "steady-ga", "steady-de"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        assert_goes_on_as_it_did(1, names[i], false);
}

static void bare_booleans_among_stored_choices_stay_texts(void **state) {
    (void)state;
    ql_ga *ga = save_and_restore(restore(1, "bare-choices"));
    const ql_candidate *candidates;
    const char *json;
    size_t count;
    assert_ok(ql_ga_ask(ga, &candidates, &count));
    assert_ok(ql_ga_params(ga, candidates->id, &json));
    assert_string_equal(json, candidates->x[0] == 0 ? "{\"damper\": \"true\"}" : "{\"damper\": \"false\"}");
    ql_ga_free(ga);
}

/* Between them they hold a cache, half a generation, open trials, added points, reports and an ending. */
static void format_2_goes_on_with_all_that_it_holds(void **state) {
    (void)state;
    assert_goes_on_as_it_did(2, "expensive", true);
    assert_goes_on_as_it_did(2, "steady-de", false);
    assert_goes_on_as_it_did(2, "nsga2", false);
    assert_goes_on_as_it_did(2, "stopped", false);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(format_1_goes_on_with_every_method),
        cmocka_unit_test(bare_booleans_among_stored_choices_stay_texts),
        cmocka_unit_test(format_2_goes_on_with_all_that_it_holds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
