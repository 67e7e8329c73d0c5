/* What the page and the terminal say in words: of a network, of idle nodes, and of why a run ended. */
#include "evaluations.h"
#include "family.h"

#include <quadlink/internal/reasons.h>

#include <stdio.h>
#include <string.h>

#define PAGE "run/report.html"
#define FRUIT(...)                                                                                           \
    quadlink("train", EXAMPLE("fruit.csv"), "--out", "run", "--seed", "1", "--set", "stop.generations=1",    \
             __VA_ARGS__)

static void the_page_of_a_network_has_its_data_baseline_and_notes(void **state) {
    (void)state;
    write_text_file("t.csv", "x,same,y\n1,7,2.1\n2,7,3.9\n3,7,6.2\n4,7,8.1\n5,7,\n6,7,12.3\n");
    const program *ran = quadlink("train", "t.csv", "--target", "y", "--hidden", "0", "--out", "run");
    for (const char *const *text = WORDS("6 rows of 3 columns", "1 row without a target left out",
                                         "left out as empty or constant", "5 to train on, none held out");
         *text; text++) {
        assert_contains(ran->err, *text);
        assert_file_contains(PAGE, *text);
    }
    assert_file_contains(PAGE, "<td>target</td><td>y</td>");
    char baseline[64];
    snprintf(baseline, sizeof baseline, ">%.6g</td>", result_number("run", "baseline.train.rmse"));
    assert_file_contains(PAGE, baseline);

    json_t *result = read_result("run");
    assert_int_equal(json_object_del(result, "data") | json_object_del(result, "baseline"), 0);
    assert_int_equal(json_dump_file(result, "run/result.json", 0), 0);
    json_decref(result);
    quadlink("report", "run");
    assert_file_contains(PAGE, "t.csv</td>");
    shell("! grep -q ', baseline' " PAGE);
}

/* The note on the chart's loss claims these relations. */
static void the_historys_loss_stands_to_the_tables_as_the_page_says(void **state) {
    (void)state;
    FRUIT("--target", "fruit", "--ignore", "id", "--hidden", "2", "--set", "search.method=gd");
    assert_true(result_number("run", "best.values.loss") > result_number("run", "train.loss"));
    assert_file_contains(PAGE, "<td>ignored</td><td>id</td>");
    assert_file_contains(PAGE, "Held out, baseline");
    shell("rm -r run");
    FRUIT("--target", "fruit", "--ignore", "id", "--hidden", "2", "--set", "search.method=gd", "--set",
          "network.penalty=0");
    double share = result_number("run", "best.values.loss") / result_number("run", "train.loss");
    assert_true(share > 0.9999 && share < 1.0001);
}

static void an_ending_has_the_same_words_everywhere(void **state) {
    (void)state;
    static const char reason[] =
        "ended because it had not improved for as long as the job allows (stop.stall).";
    write_text_file("job.yaml", "parameters: {x: {real: [-5, 5]}}\nfitness: {builtin: sphere}\n"
                                "search: {seed: 5, population: 4}\nstop: {stall: 1}\ntopology: tree:8\n");
    assert_contains(quadlink("run", "job.yaml", "--out", "run", "--threads", "1")->out, reason);
    assert_contains(quadlink("status", "run")->out, reason);
    assert_file_contains(PAGE, reason);
    assert_file_contains(PAGE, "function “sphere”, and less is better");
    assert_file_contains(PAGE, "The nodes were idle for");
    assert_true(result_number("run", "nodes.0.limits.threads") == 1);
    assert_true(result_number("run", "nodes.0.limits.population") == 4);
}

static void a_step_that_needs_all_the_cores_is_recorded_as_the_limit(void **state) {
    (void)state;
    write_text_file("job.yaml", "parameters: {x: {real: [0, 1]}}\nstop: {evaluations: 4}\ntopology: tree:4\n"
                                "fitness: {steps: [{name: a, command: 'true'}, {name: b, cores: 3, command: "
                                "echo RESULT $QL_PARAM_x}]}\n");
    quadlink("run", "job.yaml", "--out", "run", "--cores", "4");
    assert_true(result_number("run", "nodes.0.limits.by_cores") == 1);
    assert_true(result_number("run", "nodes.0.limits.longest_s") > 0);
}

/* A run of 100 seconds on 16 nodes, which all computed alike. */
typedef struct {
    const char *limits;
    double computing_s, first_communication_s, generations;
    const char *said, *unsaid;
} idle_case;

static json_t *result_of(const idle_case *run) {
    json_t *nodes = json_array();
    for (int i = 0; i < 16; i++) {
        double communication_s = i == 0 ? run->first_communication_s : 0;
        json_array_append_new(nodes, json_pack("{si si sf sf sf}", "host", 0, "evaluations", 50, "compute_s",
                                               run->computing_s, "communicate_s", communication_s, "idle_s",
                                               100 - run->computing_s - communication_s));
    }
    if (run->limits)
        json_object_set_new(json_array_get(nodes, 0), "limits", json_loads(run->limits, 0, NULL));
    return json_pack("{si sf so}", "seconds", 100, "generations", run->generations, "nodes", nodes);
}

static void each_cause_of_idle_nodes_is_told_from_the_others(void **state) {
    (void)state;
    static const idle_case cases[] = {
        {"{\"threads\":2,\"cores\":2,\"population\":8}", 12, 0, 9,
         "16 nodes took turns on 2 threads, which were 96% busy", "population"},
        {"{\"threads\":2,\"cores\":8}", 12, 0, 9, "has 8 cores (--threads)", "more cores"},
        {"{\"threads\":8,\"cores\":8,\"population\":2}", 12, 0, 9, "only 2 of the nodes (search.population)",
         "thread"},
        {"{\"parallel\":4,\"in_order\":1,\"longest_s\":9}", 24, 0, 9, "only 4 of the nodes at once",
         "slowest"},
        {"{\"parallel\":4,\"licences\":2}", 12, 0, 9, "only 2 at a time, as when licences", "parallel"},
        {"{\"parallel\":16,\"by_gpus\":2}", 12, 0, 9, "More GPUs", "parallel"},
        {"{\"parallel\":16,\"by_cores\":2}", 12, 0, 9, "More cores, or fewer", "GPUs"},
        {"{\"shards\":2}", 12, 0, 9, "More shards", "population"},
        {"{\"threads\":2,\"steering_s\":80}", 10, 0, 9, "Node 0 set the pace", "thread"},
        {"{\"population\":64}", 5, 70, 9, "Messages set the pace", "slowest"},
        {"{\"population\":64}", 1, 30, 9, "waited for messages", "slowest"},
        {"{\"population\":64}", 5, 0, 1e6, "too little work to share", "slowest"},
        {"{\"population\":64,\"longest_s\":9}", 40, 0, 9, "each generation waits for its slowest", "cause"},
        {"{\"parallel\":16,\"in_order\":1,\"longest_s\":9}", 40, 0, 9, "slowest of the older ones",
         "generation"},
        {"{\"longest_s\":50}", 40, 0, 9, "cannot end before its slowest", "steady-state"},
        {"{\"population\":17,\"longest_s\":1}", 50, 0, 9, "17 does not divide evenly", "slowest"},
        {"{\"population\":64,\"longest_s\":9,\"outage_s\":55}", 40, 0, 9, "worked on no machine", "slowest"},
        {"{\"population\":64,\"longest_s\":1}", 50, 0, 9, "single out no cause", "help"},
        {NULL, 12, 0, 9, "idle for 88% of their time", "help"},
        {"{\"threads\":16}", 90, 0, 9, "", "idle"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        json_t *result = result_of(&cases[i]);
        ql_writer text = {0};
        ql_explain_idle(result, &text);
        ql_put_format(&text, "(case %zu)", i);
        assert_contains(ql_writer_text(&text), cases[i].said);
        if (strstr(ql_writer_text(&text), cases[i].unsaid))
            fail_msg("\"%s\" is in: %s", cases[i].unsaid, ql_writer_text(&text));
        ql_writer_free(&text);
        json_decref(result);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(the_page_of_a_network_has_its_data_baseline_and_notes),
        scratch_test(the_historys_loss_stands_to_the_tables_as_the_page_says),
        scratch_test(an_ending_has_the_same_words_everywhere),
        scratch_test(a_step_that_needs_all_the_cores_is_recorded_as_the_limit),
        scratch_test(each_cause_of_idle_nodes_is_told_from_the_others),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
