/* Parameters with `step`, `values` and `boolean`. */
#include "support/property.h"

#include "space/vector.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    ql_yaml *job;
    ql_space *space;
} opened;

static ql_status try_open(const char *text, opened *self) {
    *self = (opened){0};
    assert_ok(ql_yaml_parse("job", text, strlen(text), &self->job));
    return ql_space_read(self->job, &self->space);
}

static void close_space(opened *self) {
    ql_space_free(self->space);
    ql_yaml_free(self->job);
}

static ql_status read_candidate(const ql_space *space, const char *text, void *genome) {
    ql_yaml *map = NULL;
    assert_ok(ql_yaml_parse("given", text, strlen(text), &map));
    ql_status status = ql_space_read_candidate(space, map, genome);
    ql_yaml_free(map);
    return status;
}

static void assert_json(const ql_space *space, const void *genome, const char *expected) {
    ql_writer text = {0};
    ql_space_put_json(space, genome, &text);
    ql_put_u8(&text, 0);
    assert_string_equal(ql_writer_text(&text), expected);
    json_t *parsed = json_loads(expected, 0, NULL), *built = ql_space_params(space, genome);
    assert_true(json_equal(parsed, built));
    json_decref(parsed);
    json_decref(built);
    ql_writer_free(&text);
}

static void every_step_is_the_double_nearest_to_its_decimal(dice *rolls) {
    int exponent = roll_one_in(rolls, 4) ? roll_between(rolls, -280, 280) : roll_between(rolls, -6, 2);
    bool logarithmic = roll_one_in(rolls, 3);
    int first = logarithmic ? roll_size(rolls, 1, 99999) : roll_between(rolls, -300, 300);
    int stride = roll_size(rolls, 1, 999), steps = roll_size(rolls, 1, 60) - 1;
    char text[160];
    snprintf(text, sizeof text, "x: {real: [%de%d, %de%d], step: %de%d, scale: %s}", first, exponent,
             first + steps * stride, exponent, stride, exponent, logarithmic ? "log" : "linear");
    opened self;
    assert_ok(try_open(text, &self));
    ql_axis axis = {.parameter = self.space->parameters};
    double genome = 0, scratch = 0, read = 0;
    ql_axis_set(&axis, &genome, axis.parameter->start);
    for (int i = 0; i <= steps; i++, ql_space_step(self.space, &genome)) {
        snprintf(text, sizeof text, "x: %de%d", first + i * stride, exponent);
        assert_true(*ql_space_genes(self.space, &genome, &scratch) == strtod(text + 3, NULL));
        assert_true(ql_space_holds(self.space, &genome));
        assert_ok(read_candidate(self.space, text, &read));
        assert_memory_equal(&read, &genome, sizeof read);
        double position = ql_axis_get(&axis, &genome);
        assert_true(position > axis.parameter->start && position < axis.parameter->end);
        ql_axis_set(&axis, &read, position);
        assert_memory_equal(&read, &genome, sizeof read);
    }
    assert_true(genome == 0);
    close_space(&self);
}

static void logarithmic_steps_have_the_positions_of_their_logarithms(void **state) {
    (void)state;
    opened self;
    assert_ok(try_open("x: {real: [0.01, 100], step: 0.01, scale: log}", &self));
    ql_axis axis = ql_first_axis(self.space);
    double middle = 0;
    double position = (ql_real_position(axis.parameter, 0) + ql_real_position(axis.parameter, 9999)) / 2;
    ql_axis_set(&axis, &middle, position);
    assert_json(self.space, &middle, "{\"x\": 1.0}");
    assert_float_equal(ql_axis_grain(&axis, position), 0.01, 1e-6);
    close_space(&self);
}

static void values_arrive_in_their_own_type(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"x: {real: [0.5, 3], step: 0.1}", "x: 0.7000000000000001", "{\"x\": 0.7}"},
        {"x: {real: [0, 0.3], step: 0.1}", "x: 0.30000000000000004", "{\"x\": 0.3}"},
        {"x: {real: [-1, 1], step: 0.5, count: 3}", "x: [-1, -0, 1]", "{\"x\": [-1.0, 0.0, 1.0]}"},
        {"x: {integer: [-8, 1e15], step: 8}", "x: 999999999999992", "{\"x\": 999999999999992}"},
        {"x: {values: [0.47, 1, 2.2]}", "x: 1", "{\"x\": 1.0}"},
        {"x: {values: [64, 32, 16], count: 2}", "x: [16, 64.0]", "{\"x\": [16, 64]}"},
        {"x: {values: [5]}", "x: 5", "{\"x\": 5}"},
        {"x: {boolean: true}", "x: false", "{\"x\": false}"},
        {"x: {boolean: true, count: 4}", "x: [TRUE, 0, 1, False]", "{\"x\": [true, false, true, false]}"},
        {"x: {choice: ['true', \"false\", yes]}", "x: true", "{\"x\": \"true\"}"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        opened self;
        double genome[4];
        assert_ok(try_open(cases[i][0], &self));
        assert_ok(read_candidate(self.space, cases[i][1], genome));
        assert_json(self.space, genome, cases[i][2]);
        close_space(&self);
    }
}

static void bad_parameters_and_values_are_refused(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"x: {real: [0.5, 3], step: 0.2}", NULL, "write [0.5, 2.9] or [0.5, 3.1] or [0.6, 3] or [0.4, 3]"},
        {"x: {integer: [1, 100], step: 10}", NULL, "write [1, 91] or [1, 101] or [10, 100] or [0, 100]"},
        {"x: {real: [0, 1], step: 3}", NULL, "write [0, 3] or [-2, 1]"},
        {"x: {real: [0, 1], step: 0}", NULL, "must be above 0"},
        {"x: {real: [0, 1], step: -0.1}", NULL, "must be above 0"},
        {"x: {real: [0, 1], step: 1e-20}", NULL, "more than 15 digits"},
        {"x: {integer: [0, 1], step: 0.5}", NULL, "its step must be whole"},
        {"x: {real: [0, 1], step: 0.5, encoding: gray:4}", NULL, "remove step or encoding"},
        {"x: {values: []}", NULL, "must be a list of numbers"},
        {"x: {values: [1, a]}", NULL, "for texts, use choice"},
        {"x: {values: [1, 1.0]}", NULL, "has the value 1.0 twice"},
        {"x: {values: [1, 68, 10]}", NULL, "10 follows 68"},
        {"x: {boolean: false}", NULL, "write boolean: true"},
        {"x: {boolean: [true, false]}", NULL, "write boolean: true"},
        {"x: {choice: [true, false]}", NULL,
         "write {boolean: true} for a switch, or put quotes around 'true'"},
        {"x: {choice: [auto, False]}", NULL, "put quotes around 'False'"},
        {"x: {real: [0.5, 3], step: 0.1}", "x: 0.75", "the nearest are 0.7 and 0.8"},
        {"x: {real: [0.5, 3], step: 0.1}", "x: 3.1", "outside the range [0.5, 3]"},
        {"x: {values: [1e-12, 1.0]}", "x: 2e-12", "the nearest are 1e-12 and 1"},
        {"x: {values: [5]}", "x: 4", "outside the range [5, 5]"},
        {"x: {boolean: true}", "x: 2", "\"2\" is not true or false"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        opened self;
        double genome = 0;
        ql_status status = try_open(cases[i][0], &self);
        if (cases[i][1]) {
            assert_ok(status);
            status = read_candidate(self.space, cases[i][1], &genome);
        }
        assert_fails(status, QL_INVALID, cases[i][2]);
        close_space(&self);
    }
}

static void only_ends_that_could_be_widened_are_bounds(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"x: {real: [1, 3]}", "x: 2.999", "[{'parameter':'x','end':'high','bound':3.0}]"},
        {"x: {real: [1, 3]}", "x: 2.99", "[]"},
        {"x: {real: [1e-6, 1], scale: log}", "x: 1e-5", "[]"},
        {"x: {real: [1, 3], encoding: gray:4}", "x: 1", "[{'parameter':'x','end':'low','bound':1.0}]"},
        {"x: {integer: [0, 9999], count: 3}", "x: [0, 1, 0]",
         "[{'parameter':'x','end':'low','bound':0,'items':[0,2]}]"},
        {"x: {real: [0.5, 3], step: 0.5}", "x: 0.5", "[{'parameter':'x','end':'low','bound':0.5}]"},
        {"x: {values: [64, 32, 16]}", "x: 64", "[{'parameter':'x','end':'high','bound':64}]"},
        {"x: {real: [1, 1]}", "x: 1", "[]"},
        {"x: {integer: [1, 2]}", "x: 1", "[]"},
        {"x: {values: [1, 9]}", "x: 9", "[]"},
        {"x: {boolean: true}", "x: true", "[]"},
        {"x: {choice: [a, b, c]}", "x: a", "[]"},
        {"x: {permutation: 3}", "x: [0, 1, 2]", "[]"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        opened self;
        double genome[3];
        assert_ok(try_open(cases[i][0], &self));
        assert_ok(read_candidate(self.space, cases[i][1], genome));
        json_t *bounds = ql_space_on_bound(self.space, (const void *[]){genome}, 1, 1e-3);
        char *text = json_dumps(bounds, JSON_COMPACT);
        for (char *quote = text; (quote = strchr(quote, '"'));)
            *quote = '\'';
        assert_string_equal(text, cases[i][2]);
        free(text);
        json_decref(bounds);
        close_space(&self);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        property_test(every_step_is_the_double_nearest_to_its_decimal, 1000),
        cmocka_unit_test(logarithmic_steps_have_the_positions_of_their_logarithms),
        cmocka_unit_test(values_arrive_in_their_own_type),
        cmocka_unit_test(bad_parameters_and_values_are_refused),
        cmocka_unit_test(only_ends_that_could_be_widened_are_bounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
