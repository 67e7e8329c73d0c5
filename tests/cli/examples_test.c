/* Every example job reaches what its comment promises. */
#include "program.h"

#include <glob.h>
#include <stdio.h>

static const struct {
    const char *name, *stopped_by, *score;
    double least, most;
    const char *shortcut; /* for an example that is long on purpose */
} examples[] = {
    {"demo", "evaluations", "nodes.15.evaluations", 2, 2, "stop.evaluations=32"},
    {"encdec-t800", "generations", "nodes.15.evaluations", 682, 693, NULL},
    {"encdec", "solved", "train.accuracy", 1, 1, NULL},
    {"fruit", NULL, "test.accuracy", 0.9, 1, NULL},
    {"onemax", "fitness", "best.values.fitness", 100, 100, NULL},
    {"parity", "solved", "train.accuracy", 1, 1, NULL},
    {"rastrigin", "fitness", "best.values.fitness", 0, 0.001, NULL},
    {"zdt1", "evaluations", "front.hypervolume", 120.65, 120.667, NULL},
};
enum { EXAMPLE_COUNT = sizeof examples / sizeof *examples };

static void each_example_reaches_its_goal(void **state) {
    (void)state;
    glob_t files;
    assert_int_equal(glob(EXAMPLE("*.yaml"), 0, NULL, &files), 0);
    assert_int_equal(files.gl_pathc, EXAMPLE_COUNT);
    for (size_t i = 0; i < EXAMPLE_COUNT; i++) {
        assert_contains(files.gl_pathv[i], examples[i].name);
        quadlink("run", files.gl_pathv[i], examples[i].shortcut ? "--set" : NULL, examples[i].shortcut);
        char folder[64];
        snprintf(folder, sizeof folder, "runs/%s-1", examples[i].name);
        if (examples[i].stopped_by)
            assert_result_text(folder, "stopped_by", examples[i].stopped_by);
        double score = result_number(folder, examples[i].score);
        if (score < examples[i].least || score > examples[i].most)
            fail_msg("%s: %s is %g", examples[i].name, examples[i].score, score);
    }
    globfree(&files);
}

static void a_topology_is_drawn_in_three_ways(void **state) {
    (void)state;
    json_t *wiring = json_loads(quadlink("topology", "tree:16", "--json")->out, 0, NULL);
    int nodes = 0, depth = 0, diameter = 0;
    json_t *links = NULL;
    assert_int_equal(json_unpack(wiring, "{si so si si}", "nodes", &nodes, "links", &links, "depth", &depth,
                                 "diameter", &diameter),
                     0);
    assert_true(nodes == 16 && json_array_size(links) == 15 && depth == 3 && diameter == 5);
    json_decref(wiring);
    assert_contains(quadlink("topology", EXAMPLE("topologies/bowtie.yaml"), "--dot")->out, "graph");
    assert_contains(quadlink("topology", EXAMPLE("topologies/bowtie.yaml"))->out, "5 nodes");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(each_example_reaches_its_goal),
        scratch_test(a_topology_is_drawn_in_three_ways),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
