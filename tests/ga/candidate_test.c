/* Reading a candidate from a map of its parameters. */
#include "support/property.h"

#include <math.h>
#include <quadlink/internal/space.h>
#include <stdlib.h>

static ql_yaml *parse(const char *text) {
    ql_yaml *document = NULL;
    assert_ok(ql_yaml_parse("given", text, strlen(text), &document));
    return document;
}

static void put_type(dice *rolls, ql_writer *out) {
    static const char choices[] =
        "[a, 'a b', ' a', A, '', '1', '1.0', 'true', 'null', '~', '[x]', 'x, y', \"\\\"\\\\\\n\\t\", "
        "\"\\x7f\", \"p \\x85 q\", \"p \\u2028 q\", \"\\ufeff\", \"\\uffff\", \"\\U0001F600\", é]";
    double low = ldexp(0.5 + roll_share(rolls), roll_between(rolls, -1060, 1000));
    int count = roll_size(rolls, 1, 70), type = roll_between(rolls, 0, 7);
    if (type == 0)
        ql_put_format(out, "real: [%.17g, %.17g]", -low, low);
    else if (type == 1)
        ql_put_format(out, "real: [1e-9, 1e9], scale: log");
    else if (type == 2)
        ql_put_format(out, "real: [-3, 7], encoding: gray:%d", roll_between(rolls, 2, 32));
    else if (type == 3)
        ql_put_format(out, "integer: [-1e%d, 1e%d]", count % 16, count % 16);
    else if (type == 4)
        ql_put_format(out, "choice: %s", choices);
    else if (type == 5)
        ql_put_format(out, "sequence: \"aA1 \\\"é\\x85\", length: [1, %d]", count);
    else
        ql_put_format(out, type == 6 ? "bits: %d" : "permutation: %d", count);
    if (type <= 4 && roll_one_in(rolls, 2))
        ql_put_format(out, ", count: %d", count);
}

static void assert_round_trip(const ql_space *space, dice *rolls) {
    size_t size = ql_space_genome_size(space);
    void *drawn = malloc(size), *read = malloc(size);
    ql_random random;
    ql_random_start(&random, roll(rolls), 0, 0, QL_RANDOM_PROGRAM);
    ql_space_draw(space, &random, drawn);
    ql_writer json = {0};
    ql_space_put_json(space, drawn, &json);
    ql_put_u8(&json, 0);
    ql_yaml *map = parse(ql_writer_text(&json));
    memset(read, 0xA5, size);
    assert_ok(ql_space_read_candidate(space, map, read));
    assert_memory_equal(read, drawn, size);
    ql_yaml_free(map);
    ql_writer_free(&json);
    free(drawn);
    free(read);
}

static void the_json_of_any_candidate_reads_back_as_the_same_bytes(dice *rolls) {
    ql_writer text = {0};
    for (int i = roll_between(rolls, 1, 5); i > 0; i--) {
        ql_put_format(&text, "'p \"%d': {", i);
        put_type(rolls, &text);
        ql_put_format(&text, "}\n");
    }
    ql_yaml *parameters = parse(ql_writer_text(&text));
    ql_space *space = NULL;
    assert_ok(ql_space_read(parameters, &space));
    assert_round_trip(space, rolls);
    ql_space_free(space);
    ql_yaml_free(parameters);
    ql_writer_free(&text);
}

static void so_does_the_json_of_weights(dice *rolls) {
    ql_weight_range range = {(size_t)roll_size(rolls, 1, 50), 8, 1, roll_one_in(rolls, 2) ? 12 : 0};
    ql_space *space = NULL;
    assert_ok(ql_space_of_weights(&range, &space));
    assert_round_trip(space, rolls);
    ql_space_free(space);
}

static void parameters_come_in_any_order_and_lie_in_the_jobs(void **state) {
    (void)state;
    ql_yaml *parameters = parse("{x: {real: [0, 1], count: 2}, s: {sequence: ACGT, length: [1, 3]}, "
                                "k: {choice: [u, v w]}}");
    ql_yaml *map = parse("k: v w\ns: TC\nx: [0.25, 1]");
    ql_space *space = NULL;
    assert_ok(ql_space_read(parameters, &space));
    _Alignas(16) char genome[64];
    double scratch[7];
    assert_ok(ql_space_read_candidate(space, map, genome));
    assert_memory_equal(ql_space_genes(space, genome, scratch), ((double[]){0.25, 1, 2, 3, 1, 0, 1}),
                        sizeof scratch);
    static const size_t places[][2] = {{0, 2}, {2, 4}, {6, 1}};
    for (size_t i = 0, first, count; i < 3; i++) {
        ql_space_parameter_genes(space, i, &first, &count);
        assert_int_equal(first, places[i][0]);
        assert_int_equal(count, places[i][1]);
    }
    ql_space_free(space);
    ql_yaml_free(parameters);
    ql_yaml_free(map);
}

static void a_bad_candidate_is_refused_with_its_place_and_cause(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"width: {real: [0, 1]}", "[1]", "a candidate must be a map"},
        {"{a: {bits: 1}, b: {bits: 1}}", "a: [1]", "given: the candidate lacks the parameter \"b\""},
        {"width: {real: [0, 1]}", "widht: 1", "given: unknown parameter \"widht\"; did you mean \"width\"?"},
        {"x: {real: [0, 1]}", "x: 1.5", "given: parameter \"x\": 1.5 is outside the range [0, 1]"},
        {"x: {real: [0, 1]}", "x: nan", "\"nan\" is not a number"},
        {"x: {real: [0, 1]}", "x:", "\"\" is not a number"},
        {"x: {real: [0, 1]}", "x: '1'", "remove its quotes"},
        {"x: {real: [0, 1]}", "x: [1]", "it takes one value"},
        {"x: {real: [0, 1], count: 1}", "x: 1", "it takes a list of 1"},
        {"x: {integer: [0, 9], count: 2}", "x: [1]", "the list must hold 2 values, but has 1"},
        {"x: {integer: [0, 9], count: 2}", "x: [1, 2.5]", "value 2 of the list: 2.5 is not a whole number"},
        {"x: {bits: 2}", "x: [1, [0]]", "value 2 of the list is itself a list"},
        {"x: {bits: 2}", "x: [1, 2]", "2 is outside the range [0, 1]"},
        {"x: {permutation: 3}", "x: [1, 2, 1]", "1 stands twice"},
        {"x: {choice: [linear, rbf], count: 2}", "x: [rbf, linaer]", "did you mean \"linear\"?"},
        {"x: {sequence: AC, length: 2}", "x: AX", "letter 2, \"X\", is not in the alphabet"},
        {"x: {sequence: AC, length: 2}", "x: ACACACACACACACACAC",
         "its length, 18, is outside the range [2, 2]"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        ql_yaml *parameters = parse(cases[i][0]), *map = parse(cases[i][1]);
        ql_space *space = NULL;
        assert_ok(ql_space_read(parameters, &space));
        void *genome = malloc(ql_space_genome_size(space));
        assert_fails(ql_space_read_candidate(space, map, genome), QL_INVALID, cases[i][2]);
        assert_null(strstr(ql_error_text(), "row"));
        free(genome);
        ql_space_free(space);
        ql_yaml_free(parameters);
        ql_yaml_free(map);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        property_test(the_json_of_any_candidate_reads_back_as_the_same_bytes, 1000),
        property_test(so_does_the_json_of_weights, 50),
        cmocka_unit_test(parameters_come_in_any_order_and_lie_in_the_jobs),
        cmocka_unit_test(a_bad_candidate_is_refused_with_its_place_and_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
