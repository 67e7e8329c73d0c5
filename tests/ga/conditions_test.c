/* Parameters with `when`. */
#include "support/property.h"

#include "space/conditions.h"
#include "trial.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_PARAMETERS = 5, GENOME_WORDS = 16 };

typedef struct {
    _Alignas(16) uint64_t words[GENOME_WORDS];
} genome;

static ql_yaml *parse(const char *text) {
    ql_yaml *document = NULL;
    assert_ok(ql_yaml_parse("job", text, strlen(text), &document));
    return document;
}

typedef struct {
    const char *keys;
    const char *test; /* follows its name in a condition; NULL if it cannot be named */
} type;

static const type types[] = {
    {"boolean: true", ""},
    {"integer: [1, 3]", " >= 2"},
    {"real: [0.1, 0.4], step: 0.1", " != 0.3"},
    {"values: [1, 2.2, 4.7]", " < 3"},
    {"choice: [a, b, c]", " in [\"a\", \"c\"]"},
    {"bits: 2", "[1]"},
    {"permutation: 3", "[0] == 1"},
    {"sequence: AC, length: [1, 2]", NULL},
};

/* Writes one space with conditions and without. A parameter depends on those of lower number, which are
 * listed before or after it. */
static void make_up(dice *rolls, ql_writer *conditional, ql_writer *plain) {
    int count = roll_between(rolls, 2, MOST_PARAMETERS);
    const type *chosen[MOST_PARAMETERS] = {0};
    for (int i = 0; i < count; i++)
        chosen[i] = &roll_among(rolls, types);
    bool backwards = roll_one_in(rolls, 2);
    for (int turn = 0; turn < count; turn++) {
        int i = backwards ? count - 1 - turn : turn, terms = 0;
        ql_put_format(plain, "p%d: {%s}\n", i, chosen[i]->keys);
        ql_put_format(conditional, "p%d: {%s", i, chosen[i]->keys);
        for (int other = 0; other < i; other++) {
            if (!chosen[other]->test || roll_one_in(rolls, 2))
                continue;
            const char *joint = roll_one_in(rolls, 2) ? " and " : " or ";
            ql_put_format(conditional, "%s%sp%d%s", terms++ ? joint : ", when: '",
                          roll_one_in(rolls, 4) ? "not " : "", other, chosen[other]->test);
        }
        ql_put_format(conditional, "%s}\n", terms ? "'" : "");
    }
}

static int by_bytes(const void *a, const void *b) {
    return memcmp(a, b, sizeof(genome));
}

enum { MOST_POINTS = 6 * 6 * 6 * 6 * 6 };

/* Steps round a space, and lists the distinct points, settled in another. Gives the steps too. */
static size_t list_points(const ql_space *walked, const ql_space *space, dice *rolls, genome *points,
                          size_t *steps) {
    genome first = {0};
    ql_random random;
    ql_random_start(&random, roll(rolls), 0, 0, QL_RANDOM_PROGRAM);
    ql_space_draw(walked, &random, &first);
    genome at = first;
    *steps = 0;
    do {
        assert_true(*steps < MOST_POINTS);
        genome *point = &points[(*steps)++];
        *point = at;
        ql_space_settle(space, point);
        assert_true(ql_space_holds(space, point) && ql_settles_to(space, &at, point));
        assert_true(walked != space || by_bytes(point, &at) == 0);
        ql_space_step(walked, &at);
    } while (by_bytes(&at, &first) != 0);
    qsort(points, *steps, sizeof *points, by_bytes);
    size_t count = 1;
    for (size_t i = 1; i < *steps; i++)
        if (by_bytes(&points[i], &points[count - 1]) != 0)
            points[count++] = points[i];
    return count;
}

static void assert_reads_back(const ql_space *space, const genome *point) {
    ql_writer json = {0};
    ql_space_put_json(space, point, &json);
    ql_put_u8(&json, 0);
    ql_yaml *map = parse(ql_writer_text(&json));
    genome read = {0};
    assert_ok(ql_space_read_candidate(space, map, &read));
    assert_memory_equal(&read, point, sizeof read);
    double scratch[GENOME_WORDS];
    const double *genes = ql_space_genes(space, point, scratch);
    for (size_t i = 0; i < space->parameter_count; i++) {
        bool active = ql_space_is_active(space, i, point);
        assert_int_equal(ql_yaml_get(map, space->parameters[i].name) != NULL, active);
        assert_int_equal(!isnan(genes[space->parameters[i].first_gene]), active);
    }
    ql_yaml_free(map);
    ql_writer_free(&json);
}

static void stepping_visits_each_candidate_once_and_each_reads_back(dice *rolls) {
    static genome all[MOST_POINTS], stepped[MOST_POINTS];
    ql_writer texts[2] = {0};
    make_up(rolls, &texts[0], &texts[1]);
    ql_yaml *jobs[2] = {parse(ql_writer_text(&texts[0])), parse(ql_writer_text(&texts[1]))};
    ql_space *space = NULL, *plain = NULL;
    assert_ok(ql_space_read(jobs[0], &space));
    assert_ok(ql_space_read(jobs[1], &plain));
    size_t steps = 0, count = list_points(plain, space, rolls, all, &steps);
    assert_int_equal(list_points(space, space, rolls, stepped, &steps), count);
    assert_int_equal(steps, count);
    assert_memory_equal(all, stepped, count * sizeof *all);
    for (int i = 0; i < 10; i++) {
        const genome *point = &all[roll(rolls) % count];
        assert_reads_back(space, point);
        assert_int_equal(ql_settles_to(space, point, all), point == all);
    }
    ql_space_free(space);
    ql_space_free(plain);
    for (int i = 0; i < 2; i++) {
        ql_yaml_free(jobs[i]);
        ql_writer_free(&texts[i]);
    }
}

static void a_parameter_that_depends_on_an_absent_one_is_absent(void **state) {
    (void)state;
    ql_yaml *job =
        parse("{c: {real: [0, 1], when: b != 7}, b: {integer: [1, 9], when: a}, a: {boolean: true}}");
    ql_yaml *off = parse("{a: false, b: 3, c: null}"), *lacking = parse("{a: true, b: 3}");
    ql_space *space = NULL;
    assert_ok(ql_space_read(job, &space));
    double read[3];
    assert_ok(ql_space_read_candidate(space, off, read));
    assert_memory_equal(read, ((double[]){0.5, 5, 0}), sizeof read);
    assert_false(ql_space_is_active(space, 0, read));
    assert_fails(ql_space_read_candidate(space, lacking, read), QL_INVALID,
                 "lacks the parameter \"c\", which it needs since b != 7");
    ql_space_free(space);
    ql_yaml_free(job);
    ql_yaml_free(off);
    ql_yaml_free(lacking);
}

/* Each names the one before it three times. */
static ql_status read_chain(int length, bool backwards, ql_yaml **job, ql_space **space) {
    ql_writer text = {0};
    ql_put_format(&text, "p0: {boolean: true}\n");
    for (int turn = 1; turn <= length; turn++) {
        int i = backwards ? length + 1 - turn : turn;
        ql_put_format(&text, "p%d: {boolean: true, when: p%d + p%d + p%d > 0}\n", i, i - 1, i - 1, i - 1);
    }
    *job = parse(ql_writer_text(&text));
    ql_writer_free(&text);
    return ql_space_read(*job, space);
}

static void a_chain_may_have_32_conditions(void **state) {
    (void)state;
    for (int backwards = 0; backwards < 2; backwards++) {
        ql_yaml *job = NULL;
        ql_space *space = NULL;
        assert_fails(read_chain(33, backwards, &job, &space), QL_INVALID, "a chain of more than 32");
        ql_yaml_free(job);
        assert_ok(read_chain(32, backwards, &job, &space));
        double genes[33];
        for (size_t i = 0; i < 33; i++)
            genes[i] = 1;
        assert_true(ql_space_is_active(space, backwards ? 1 : 32, genes));
        genes[0] = 0;
        assert_false(ql_space_is_active(space, backwards ? 1 : 32, genes));
        ql_space_free(space);
        ql_yaml_free(job);
    }
}

static void bad_conditions_are_refused(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"a: {boolean: true, when: a}", "a circle: \"a\" depends on \"a\""},
        {"{a: {boolean: true, when: b}, b: {boolean: true, when: c}, c: {boolean: true, when: b}}",
         "a circle: \"b\" depends on \"c\", which depends on \"b\""},
        {"{kernel: {boolean: true}, a: {bits: 1, when: kernal}}", "did you mean \"kernel\"?"},
        {"{k: {choice: [rbf, poly]}, a: {bits: 1, when: k == \"rfb\"}}", "the condition of \"a\""},
        {"{s: {sequence: AC, length: 1}, a: {bits: 1, when: s > 0}}", "\"s\" is a sequence"},
        {"a: {bits: 1, when: {k: rbf}}", "when must be a condition"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        ql_yaml *job = parse(cases[i][0]);
        ql_space *space = NULL;
        assert_fails(ql_space_read(job, &space), QL_INVALID, cases[i][1]);
        ql_yaml_free(job);
    }
}

static void a_child_inherits_only_from_the_parents_that_have_the_parameter(void **state) {
    (void)state;
    trial run;
    assert_ok(trial_start(&run, "n: {integer: [0, 4]}, x: {real: [0, 1], when: n == 2 or n == 4}",
                          "builtin: sphere", "crossover: midpoint, mutation_rate: 0", 1));
    ql_blob *has = ql_blob_copy((double[]){4, 0.875}, 16), *lacks = ql_blob_copy((double[]){0, 0.5}, 16);
    ql_blob *one = ql_blob_copy((double[]){1, 0.5}, 16), *three = ql_blob_copy((double[]){3, 0.5}, 16);
    double least = 1, most = 0;
    for (uint64_t id = 0; id < 50; id++) {
        ql_blob *heir = trial_make(&run, id, id % 2 ? has : lacks, id % 2 ? lacks : has);
        assert_memory_equal(heir->data, ((double[]){2, 0.875}), 16);
        ql_blob *first = trial_make(&run, id, one, three);
        least = fmin(least, ((const double *)first->data)[1]);
        most = fmax(most, ((const double *)first->data)[1]);
        ql_blob_release(heir);
        ql_blob_release(first);
    }
    assert_true(least < 0.2 && most > 0.8);
    ql_blob *parents[] = {has, lacks, one, three};
    for (size_t i = 0; i < 4; i++)
        ql_blob_release(parents[i]);
    trial_end(&run);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        property_test(stepping_visits_each_candidate_once_and_each_reads_back, 300),
        cmocka_unit_test(a_parameter_that_depends_on_an_absent_one_is_absent),
        cmocka_unit_test(a_child_inherits_only_from_the_parents_that_have_the_parameter),
        cmocka_unit_test(a_chain_may_have_32_conditions),
        cmocka_unit_test(bad_conditions_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
