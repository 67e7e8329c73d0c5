#include "trial.h"

#include <math.h>
#include <stdio.h>

enum { CHILDREN = 6000, LONGEST = 31 };

/* So low a rate that a child has only the one mutation that sets it apart from its parent. */
#define ONE_EDIT "mutation_rate: 1e-12"

static void start(trial *run, const char *keys, const char *search) {
    char parameters[300];
    snprintf(parameters, sizeof parameters, "s: {sequence: ACGT, %s}", keys);
    assert_ok(trial_start(run, parameters, "builtin: sphere", search, 1));
}

static ql_blob *genome_of(const trial *run, const char *letters, const char *note) {
    ql_blob *genome = ql_blob_new(run->problem->genome_size);
    memset(genome->data, 0, genome->size);
    assert_ok(ql_space_parse(run->problem->space, 0, &(ql_cell){.text = letters}, genome->data));
    if (note)
        assert_ok(ql_space_note_sites(run->problem->space, note, genome->data));
    return genome;
}

static void breed(const trial *run, uint64_t id, ql_blob *first, ql_blob *second, char letters[LONGEST + 1]) {
    ql_blob *child = trial_make(run, id, first, second);
    for (size_t i = ql_space_identity_size(run->problem->space); i < child->size; i++)
        assert_int_equal(child->data[i], 0);
    ql_writer text = {0};
    ql_space_put_text(run->problem->space, 0, child->data, &text);
    snprintf(letters, LONGEST + 1, "%.*s", (int)text.size, (char *)text.data);
    ql_writer_free(&text);
    ql_blob_release(child);
}

/* In the pattern a dot stands for any letter. */
static bool matches(const char *letters, const char *pattern) {
    while (*letters && (*pattern == *letters || *pattern == '.'))
        letters++, pattern++;
    return !*letters && !*pattern;
}

static void edits_follow_their_weights(void **state) {
    (void)state;
    const struct {
        const char *keys, *note, *pattern;
        double share;
    } cases[] = {
        {"length: 4", NULL, "A...", 0.75},
        {"length: 4", NULL, "GCGT", 1. / 12},
        {"length: 4, sites: [0, 1, 3, 0]", NULL, "A..T", 1},
        {"length: 4, sites: [0, 1, 3, 0]", NULL, "AC.T", 0.75},
        {"length: 4, sites: [1, 0, 0, 0], exchange: {A: {C: 1, T: 4}}", NULL, "TCGT", 0.8},
        {"length: 4, sites: [1, 0, 0, 0], exchange: {C: {A: 1}}", NULL, "TCGT", 1. / 3},
        {"length: 4, exchange: [[9, 0, 1, 0], [0, 1, 0, 0], [1, 0, 0, 0], [0, 0, 0, 0]]", NULL, "GCGT", 0.5},
        {"length: 4, sites: [1, 0, 0, 0]", "0,0,0.25,1e0", "ACG.", 0.8},
        {"length: 4, sites: [1, 0, 0, 0]", "0,0,0,0", ".CGT", 1},
        {"length: [1, 6], indels: 0", "0,1,0,0,9,9", "A.GT", 1},
        {"length: [3, 5], indels: 0.4", NULL, "...", 0.2},
        {"length: [3, 5], indels: 0.4", NULL, ".....", 0.2},
        {"length: [4, 5], indels: 0.4", NULL, ".....", 0.4},
        {"length: [3, 4], indels: 1", "0,1,0,0", "AGT", 1},
        {"length: [4, 5], indels: 1", "0,0,0,1", "ACGTA", 0.125},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        trial run;
        start(&run, cases[i].keys, ONE_EDIT);
        ql_blob *parent = genome_of(&run, "ACGT", cases[i].note);
        double found = 0;
        for (uint64_t id = 0; id < CHILDREN; id++) {
            char child[LONGEST + 1];
            breed(&run, id, parent, NULL, child);
            found += matches(child, cases[i].pattern);
        }
        double share = cases[i].share;
        if (fabs(found - CHILDREN * share) > 4.5 * sqrt(CHILDREN * share * (1 - share)))
            fail_msg("%s: %s has the share %g instead of %g", cases[i].keys, cases[i].pattern,
                     found / CHILDREN, share);
        ql_blob_release(parent);
        trial_end(&run);
    }
}

static void crossover_lines_up_parents_of_different_lengths(void **state) {
    (void)state;
    const char *const searches[] = {"mutation_rate: 0, crossover: uniform",
                                    "mutation_rate: 0, crossover: one-point",
                                    "mutation_rate: 0, crossover: two-point"};
    for (size_t i = 0; i < 3; i++) {
        trial run;
        start(&run, "length: [1, 20]", searches[i]);
        ql_blob *parents[] = {genome_of(&run, "ACGCAGCGA", NULL), genome_of(&run, "ACGCTTTAGCGC", NULL)};
        bool recombined = false;
        for (uint64_t id = 0; id < 300; id++) {
            char child[LONGEST + 1];
            breed(&run, id, parents[id % 2], parents[1 - id % 2], child);
            assert_memory_equal(child, "ACGC", 4);
            assert_true(matches(child + 4 + strspn(child + 4, "T"), "AGCG."));
            recombined |= matches(child, "ACGCAGCGC");
        }
        assert_true(recombined);
        ql_blob_release(parents[0]), ql_blob_release(parents[1]);
        trial_end(&run);
    }
}

/* Each parent notes its G as the only letter to change, and a G can only become a T. */
static void noted_weights_follow_their_letters(void **state) {
    (void)state;
    const char *const searches[] = {"mutation_rate: 0.5, crossover: uniform",
                                    "mutation_rate: 0.5, crossover: none"};
    for (size_t i = 0; i < 2; i++) {
        trial run;
        start(&run, "length: [1, 8], indels: 0, exchange: {A: {C: 1}, G: {T: 1}, T: {G: 1}}", searches[i]);
        ql_blob *parents[] = {genome_of(&run, "GAGA", "1,0,1,0"),
                              genome_of(&run, "GAAAGAA", "1,0,0,0,1,0,0")};
        bool changed = false;
        for (uint64_t id = 0; id < 300; id++) {
            char child[LONGEST + 1];
            breed(&run, id, parents[id % 2], parents[1 - id % 2], child);
            assert_null(strchr(child, 'C'));
            changed |= strchr(child + 1, 'T') != NULL;
        }
        assert_true(changed);
        ql_blob_release(parents[0]), ql_blob_release(parents[1]);
        trial_end(&run);
    }
}

static void a_note_leaves_the_identity_alone_and_a_bad_one_is_refused(void **state) {
    (void)state;
    trial run;
    start(&run, "length: [2, 6]", "");
    const ql_space *space = run.problem->space;
    ql_blob *plain = genome_of(&run, "ACG", NULL), *noted = genome_of(&run, "ACG", "1e300,1e-300,2,");
    assert_memory_equal(plain->data, noted->data, ql_space_identity_size(space));
    assert_memory_not_equal(plain->data, noted->data, plain->size);
    const char *const cases[][2] = {{"1,2", "each of the candidate's 3 letters"},
                                    {"", "but has 0"},
                                    {"1,-2,3", "\"-2\""},
                                    {"1,,3", "\"\""},
                                    {"1,2,nan", "\"nan\""},
                                    {"1,2x,3", "\"2x\""}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_fails(ql_space_note_sites(space, cases[i][0], noted->data), QL_INVALID, cases[i][1]);
        assert_memory_equal(plain->data, noted->data, plain->size);
    }
    ql_blob_release(plain), ql_blob_release(noted);
    trial_end(&run);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(edits_follow_their_weights),
        cmocka_unit_test(crossover_lines_up_parents_of_different_lengths),
        cmocka_unit_test(noted_weights_follow_their_letters),
        cmocka_unit_test(a_note_leaves_the_identity_alone_and_a_bad_one_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
