/* Fronts of sequences, with exact scores in place of the peptide example's simulation, which
 * scripts/check-examples runs. */
#include "program.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FITNESS(parent)                                                                                      \
    "fitness:\n"                                                                                             \
    "  worker: python3 '" SOURCE_FOLDER "/tests/cli/peptide_scores.py' " parent "\n"                         \
    "  objectives: {helix_cost: minimize, likeness: maximize, length: minimize}\n"

static void a_front_spans_from_the_parent_to_short_helices(void **state) {
    (void)state;
    write_text_file("parent.csv", "peptide\nGIGKFLHSAKKFGKAFVGEIMNS\n");
    write_text_file("job.yaml", "parameters: {peptide: {sequence: amino-acids, length: [8, 23]}}\n"
                                "search: {start: parent.csv, population: 100, seed: 1}\n"
                                "stop: {evaluations: 1500}\n" FITNESS("GIGKFLHSAKKFGKAFVGEIMNS"));
    assert_contains(quadlink("run", "job.yaml", "--out", "run")->out, "Pareto front: ");
    char *front = read_run_file("run", "front.csv");
    assert_contains(front, "peptide,helix_cost,likeness,length,id\n");
    assert_contains(front, "\nGIGKFLHSAKKFGKAFVGEIMNS,0.48695652173913045,1,23,");
    free(front);
    assert_true(result_number("run", "front.objectives.helix_cost.best") < 0.25);
    assert_true(result_number("run", "front.objectives.length.best") == 8);
}

#define LETTERS "AGKLS"
#define PARENT "GKSLG"
enum { SHORTEST = 2, LONGEST = 5, SPACE_SIZE = 25 + 125 + 625 + 3125 };

typedef struct {
    char letters[LONGEST + 1];
    int cost, edits, length;
} peptide;

static int count_edits(const char *one, const char *other) {
    if (!*one || !*other)
        return (int)(strlen(one) + strlen(other));
    int least = count_edits(one + 1, other + 1) + (*one != *other);
    int deleted = count_edits(one + 1, other) + 1, inserted = count_edits(one, other + 1) + 1;
    least = deleted < least ? deleted : least;
    return inserted < least ? inserted : least;
}

static void list_all(peptide *next) {
    static const int costs[] = {0, 100, 26, 21, 50};
    for (int length = SHORTEST, count = 25; length <= LONGEST; length++, count *= 5) {
        for (int number = 0; number < count; number++, next++) {
            next->length = length;
            for (int i = 0, rest = number; i < length; i++, rest /= 5) {
                next->letters[i] = LETTERS[rest % 5];
                next->cost += costs[rest % 5];
            }
            next->edits = count_edits(next->letters, PARENT);
        }
    }
}

static bool dominates(const peptide *a, const peptide *b) {
    int helix = b->cost * a->length - a->cost * b->length, edits = b->edits - a->edits,
        length = b->length - a->length;
    return helix >= 0 && edits >= 0 && length >= 0 && helix + edits + length > 0;
}

static void check_front(const char *folder, const peptide *all) {
    char *front = read_run_file(folder, "front.csv");
    int size = 0;
    for (const peptide *each = all; each < all + SPACE_SIZE; each++) {
        const peptide *rival = all;
        while (rival < all + SPACE_SIZE && !dominates(rival, each))
            rival++;
        if (rival < all + SPACE_SIZE)
            continue;
        char row[LONGEST + 3];
        snprintf(row, sizeof row, "\n%.5s,", each->letters);
        assert_contains(front, row);
        size++;
    }
    assert_true(size > 20 && result_number(folder, "front.size") == size);
    free(front);
}

static void default_settings_find_the_exact_front_of_a_small_space(void **state) {
    (void)state;
    static peptide all[SPACE_SIZE];
    list_all(all);
    write_text_file("job.yaml",
                    "parameters: {peptide: {sequence: " LETTERS ", length: [2, 5]}}\n" FITNESS(PARENT));
    quadlink("run", "job.yaml", "--seed", "1", "--topology", "tree:1", "--out", "first");
    check_front("first", all);
    assert_true(result_number("first", "evaluations") == 1000);
    quadlink("run", "job.yaml", "--seed", "2", "--topology", "tree:1", "--out", "second");
    check_front("second", all);

    quadlink("run", "job.yaml", "--seed", "1", "--topology", "chain:3", "--hosts", "2", "--set",
             "stop.evaluations=333", "--out", "parts");
    quadlink("resume", "parts", "--set", "stop.evaluations=1000");
    assert_same_result("first", "parts");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(a_front_spans_from_the_parent_to_short_helices),
        scratch_test(default_settings_find_the_exact_front_of_a_small_space),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
