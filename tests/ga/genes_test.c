/* Integers, choices and permutations, and what every kind of gene promises under every operator on offer. */
#include "trial.h"

#include "operators/operator.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_GENES = 40 };

static bool plain_number(const char *word, const void *notation, double *value) {
    (void)notation;
    char *end;
    *value = strtod(word, &end);
    return end > word && !*end;
}

/* Parsing refuses a value out of range, a broken permutation and a wrong length, and leaves unused bits zero.
 * So a genome that survives it is valid, and has the only bytes that its candidate can have. */
static void check_valid(const ql_space *space, const ql_blob *genome) {
    void *parsed = calloc(1, genome->size);
    for (size_t i = 0; i < space->parameter_count; i++) {
        ql_writer text = {0};
        ql_space_put_text(space, i, genome->data, &text);
        ql_put_u8(&text, 0);
        assert_ok(ql_space_parse(space, i, &(ql_cell){(char *)text.data, plain_number, NULL}, parsed));
        ql_writer_free(&text);
    }
    assert_memory_equal(parsed, genome->data, genome->size);
    free(parsed);
}

/* Breeds with no selection. A genome's bytes begin dirty, so that any that are left unwritten show. */
static void drift(const trial *run, int children, double *least, double *most) {
    enum { POOL = 7 };
    ql_blob *pool[POOL] = {0};
    *least = INFINITY, *most = -INFINITY;
    for (int id = 0; id < children; id++) {
        ql_recipe recipe = {.id = (uint64_t)id,
                            .input_count = (uint8_t)(id < POOL ? 0 : 1 + (id % 3 == 0)),
                            .inputs = {pool[id % POOL], pool[(id + 3) % POOL]}};
        ql_blob *child = ql_blob_new(run->problem->genome_size);
        memset(child->data, 0xA5, child->size);
        ql_method_make(run->method, &recipe, child->data);
        check_valid(run->problem->space, child);
        double scratch[MOST_GENES], first = *ql_space_genes(run->problem->space, child->data, scratch);
        *least = fmin(*least, first), *most = fmax(*most, first);
        ql_blob_release(pool[id % POOL]);
        pool[id % POOL] = child;
    }
    for (int i = 0; i < POOL; i++)
        ql_blob_release(pool[i]);
}

static void every_operator_keeps_genes_valid_and_reaches_both_ends(void **state) {
    (void)state;
    const char *const forms[] = {
        "x: {integer: [-2, 3], count: 2}, y: {real: [0.0001, 4]}, z: {integer: [-1e15, 1e15]}",
        "x: {integer: [1, 5], scale: log, count: 2}, y: {real: [0.0001, 4], scale: log}, z: {integer: [7, "
        "7]}",
        "x: {choice: [a, b, c], count: 3}, y: {choice: [only]}",
        "x: {bits: 5}",
        "x: {permutation: 7}, y: {permutation: 1}, z: {permutation: 2}, w: {permutation: 20}",
        "x: {sequence: ACGT, length: [1, 5]}, y: {sequence: A, length: [2, 3]}, z: {sequence: 01, length: "
        "12}",
    };
    for (size_t form = 0; form < sizeof forms / sizeof *forms; form++) {
        trial plain, run;
        assert_ok(trial_start(&plain, forms[form], "builtin: sphere", "", 1));
        const ql_parameter *first = plain.problem->space->parameters;
        for (const ql_operator *const *crossover = first->kind->crossovers; *crossover; crossover++)
            for (const ql_operator *const *mutation = first->kind->mutations; *mutation; mutation++) {
                char search[100];
                snprintf(search, sizeof search, "crossover: %s, mutation: %s, mutation_rate: 0.4",
                         (*crossover)->name, (*mutation)->name);
                assert_ok(trial_start(&run, forms[form], "builtin: sphere", search, 1));
                double least, most;
                drift(&run, 2000, &least, &most);
                if (least != first->low || most != first->high)
                    fail_msg("%s under %s reached only %g to %g", forms[form], search, least, most);
                trial_end(&run);
            }
        trial_end(&plain);
    }
}

static const char everything[] =
    "c: {choice: ['a \"b\\', \"\\t\", 7]}, t: {permutation: 3}, n: {integer: [-3, 1e15], count: 2}, "
    "s: {sequence: AßC, length: [2, 4]}, m: {bits: 2}, r: {real: [0, 4]}";

static void all_types_mix_under_the_defaults(void **state) {
    (void)state;
    trial run;
    assert_ok(trial_start(&run, everything, "builtin: sphere", "", 1));
    double least, most;
    drift(&run, 2000, &least, &most);
    trial_end(&run);
}

static void programs_and_libraries_see_each_type_in_its_form(void **state) {
    (void)state;
    trial run;
    assert_ok(trial_start(&run, everything, "builtin: sphere", "", 1));
    const ql_space *space = run.problem->space;
    const char *const cells[] = {"a \"b\\", "2 0 1", "-3 1e15", "CßA", "0 1", "2"};
    void *genome = calloc(1, ql_space_genome_size(space));
    for (size_t i = 0; i < 6; i++)
        assert_ok(ql_space_parse(space, i, &(ql_cell){cells[i], plain_number, NULL}, genome));
    ql_writer json = {0};
    ql_space_put_json(space, genome, &json);
    ql_put_u8(&json, 0);
    assert_string_equal((char *)json.data, "{\"c\": \"a \\\"b\\\\\", \"t\": [2, 0, 1], \"n\": [-3, "
                                           "1000000000000000], \"s\": \"CßA\", \"m\": [0, 1], \"r\": 2.0}");
    const double expected[] = {0, 2, 0, 1, -3, 1e15, 3, 2, 1, 0, 0, 0, 1, 2};
    double scratch[MOST_GENES];
    assert_int_equal(ql_space_gene_count(space) * sizeof(double), sizeof expected);
    assert_memory_equal(ql_space_genes(space, genome, scratch), expected, sizeof expected);
    for (size_t i = 1; i < 3; i++) {
        *(double *)genome = (double)i;
        json_t *params = ql_space_params(space, genome);
        assert_string_equal(json_string_value(json_object_get(params, "c")), i == 1 ? "\t" : "7");
        json_decref(params);
    }
    ql_writer_free(&json);
    free(genome);
    trial_end(&run);
}

static void first_integers_are_even_with_their_ends(void **state) {
    (void)state;
    trial run;
    assert_ok(trial_start(&run, "x: {integer: [-1, 2]}, y: {integer: [1, 9999], scale: log}",
                          "builtin: sphere", "", 1));
    unsigned even[4] = {0}, small = 0;
    for (uint64_t id = 0; id < 4000; id++) {
        ql_blob *genome = trial_make(&run, id, NULL, NULL);
        even[(int)((double *)genome->data)[0] + 1]++;
        small += ((double *)genome->data)[1] <= 70; /* 70.5 is the geometric mean of 0.5 and 9999.5 */
        ql_blob_release(genome);
    }
    for (int value = 0; value < 4; value++)
        assert_in_range(even[value], 900, 1100);
    assert_in_range(small, 1880, 2120);
    trial_end(&run);
}

static void a_child_is_never_a_copy_of_a_parent(void **state) {
    (void)state;
    const char *const forms[] = {"x: {real: [0, 1], count: 2}",
                                 "x: {integer: [0, 3]}, y: {choice: [a, b, c]}", "x: {permutation: 4}",
                                 "x: {sequence: ACGT, length: [2, 3]}"};
    for (size_t form = 0; form < sizeof forms / sizeof *forms; form++) {
        trial run;
        assert_ok(trial_start(&run, forms[form], "builtin: sphere", "", 1));
        for (uint64_t id = 0; id < 900; id += 3) {
            ql_blob *first = trial_make(&run, id, NULL, NULL), *second = trial_make(&run, id + 1, NULL, NULL);
            ql_blob *child = trial_make(&run, id + 2, first, id % 2 ? second : NULL);
            assert_memory_not_equal(child->data, first->data, child->size);
            if (id % 2)
                assert_memory_not_equal(child->data, second->data, child->size);
            ql_blob_release(first), ql_blob_release(second), ql_blob_release(child);
        }
        trial_end(&run);
    }
}

static void line_crossover_moves_all_parameters_alike(void **state) {
    (void)state;
    trial run;
    assert_ok(trial_start(&run, "x: {real: [-9, 9]}, y: {real: [-9, 9]}", "builtin: sphere",
                          "crossover: line, mutation_rate: 0", 1));
    ql_blob *first = ql_blob_copy((double[]){0, 0}, 16), *second = ql_blob_copy((double[]){1, -2}, 16);
    unsigned thirds[3] = {0};
    for (uint64_t id = 0; id < 900; id++) {
        ql_blob *child = trial_make(&run, id, first, second);
        const double *genes = (double *)child->data;
        assert_true(genes[1] == -2 * genes[0] && genes[0] > -1 && genes[0] < 2);
        thirds[(int)(genes[0] + 1)]++;
        ql_blob_release(child);
    }
    for (int i = 0; i < 3; i++)
        assert_in_range(thirds[i], 250, 350);
    ql_blob_release(first), ql_blob_release(second);
    trial_end(&run);
}

enum { ITEMS = 30 };
typedef enum { NEIGHBOURS, ORDER, PLACES } feature;

static bool has(const uint32_t *parent, const uint32_t *child, feature wanted, int at) {
    int place = 0, next = 0;
    while (parent[place] != child[at])
        place++;
    while (parent[next] != child[at + 1])
        next++;
    return wanted == PLACES  ? place == at
           : wanted == ORDER ? place < next
                             : abs(place - next) == 1 || abs(place - next) == ITEMS - 1;
}

/* The share of a feature in children of random parents that either parent has, and that only the second has.
 */
static void check_inheritance(const char *search, feature wanted, double least_kept, double least_second) {
    enum { CHILDREN = 200 };
    trial run;
    assert_ok(trial_start(&run, "t: {permutation: 30}", "builtin: sphere", search, 1));
    double kept = 0, second = 0;
    for (uint64_t id = 0; id < UINT64_C(3) * CHILDREN; id += 3) {
        ql_blob *family[3] = {trial_make(&run, id, NULL, NULL), trial_make(&run, id + 1, NULL, NULL)};
        family[2] = trial_make(&run, id + 2, family[0], family[1]);
        for (int at = 0; at + 1 < ITEMS; at++) {
            bool in_first = has((uint32_t *)family[0]->data, (uint32_t *)family[2]->data, wanted, at);
            bool in_second = has((uint32_t *)family[1]->data, (uint32_t *)family[2]->data, wanted, at);
            kept += in_first || in_second;
            second += in_second && !in_first;
        }
        for (int i = 0; i < 3; i++)
            ql_blob_release(family[i]);
    }
    kept /= CHILDREN * (ITEMS - 1), second /= CHILDREN * (ITEMS - 1);
    if (kept < least_kept || second < least_second)
        fail_msg("%s keeps %g, and %g from the second parent", search, kept, second);
    trial_end(&run);
}

static void each_crossover_of_permutations_keeps_its_feature(void **state) {
    (void)state;
    check_inheritance("mutation_rate: 0, crossover: edge", NEIGHBOURS, 0.94, 0.35);
    check_inheritance("mutation_rate: 0, crossover: order", ORDER, 0.96, 0.25);
    check_inheritance("mutation_rate: 0, crossover: cycle", PLACES, 1, 0.35);
    check_inheritance("mutation_rate: 0, crossover: pmx", PLACES, 0.75, 0.3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_operator_keeps_genes_valid_and_reaches_both_ends),
        cmocka_unit_test(all_types_mix_under_the_defaults),
        cmocka_unit_test(programs_and_libraries_see_each_type_in_its_form),
        cmocka_unit_test(first_integers_are_even_with_their_ends),
        cmocka_unit_test(a_child_is_never_a_copy_of_a_parent),
        cmocka_unit_test(line_crossover_moves_all_parameters_alike),
        cmocka_unit_test(each_crossover_of_permutations_keeps_its_feature),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
