/* What report.html says, and what `quadlink report` makes of a folder. pages_test.c has how it looks. */
#include "evaluations.h"
#include "family.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define SPHERE                                                                                               \
    "parameters: {x: {real: [-5, 5], count: 3}}\nfitness: {builtin: sphere}\nsearch: {seed: 5, population: " \
    "32}\nstop: {generations: 20}\n"
#define PROGRAM(command)                                                                                     \
    "parameters: {x: {real: [0, 1]}}\nfitness: {command: '" command                                          \
    "'}\nsearch: {seed: 1, population: 10}\nstop: {evaluations: 20}\n"
#define ENDLESS "--set", "stop.generations=1e9"
#define PAGE "run/report.html"

static void run_on(int status, const char *job, const char *topology) {
    write_text_file("job.yaml", job);
    quadlink_exits(status, "run", "job.yaml", "--out", "run", "--topology", topology);
}

static void assert_rebuilt_alike(void) {
    shell("mkdir moved && cp -r run moved && rm moved/" PAGE);
    assert_string_equal(quadlink("report", "moved/run/")->out, "Saved in moved/" PAGE "\n");
    shell("cmp " PAGE " moved/" PAGE " && rm -r moved");
}

static void save_result(json_t *result) {
    assert_int_equal(json_dump_file(result, "run/result.json", 0), 0);
    json_decref(result);
}

static json_t *node_with(int host, int parent, double bytes) {
    return json_pack("{si si si sf sf sf sf sf}", "host", host, "parent", parent, "evaluations", 9,
                     "compute_s", 1.0 + host % 5, "communicate_s", 0.5, "idle_s", 1.0, "bytes_sent",
                     bytes / 2, "bytes_received", bytes / 2);
}

static void the_page_gives_the_answer_and_is_rebuilt_from_the_folder_alone(void **state) {
    (void)state;
    run_on(0, SPHERE, "torus:3x3");
    char best[64];
    snprintf(best, sizeof best, "<dt>fitness</dt><dd>%.6g</dd>", result_number("run", "best.values.fitness"));
    assert_file_contains(PAGE, best);
    assert_file_contains(PAGE, "Topology and traffic: torus");
    shell("! grep -qi simulated " PAGE " && cp " PAGE " first.html && rm job.yaml");
    assert_rebuilt_alike();
    shell("rm run/result.json " PAGE);
    quadlink("resume", "run");
    shell("cmp first.html " PAGE);
    quadlink("resume", "run", "--set", "stop.generations=25");
    assert_file_contains(PAGE, "<dt>Generations</dt><dd>25</dd>");
    assert_file_contains(PAGE, "The run was resumed");
}

static void assert_margin(const char *constraint, const char *value, const char *margin, const char *met) {
    char row[200];
    snprintf(row, sizeof row, "<td>%s</td><td class=\"r\">%s</td><td class=\"r\">%s</td><td>%s</td>",
             constraint, value, margin, met);
    assert_file_contains(PAGE, row);
}

static void the_answer_says_what_was_sought_and_gives_each_margin(void **state) {
    (void)state;
    run_on(0,
           "parameters: {x: {real: [0, 1]}}\nstop: {evaluations: 3}\nfitness:\n"
           "  command: echo RESULT lift=$QL_PARAM_x gain=81 mass=4 offset=-0.25 overload=-3\n"
           "  objectives: {lift: maximize}\n  constraints: [gain >= 80, mass <= 6, offset == 0 +- 1, "
           "overload]\n",
           "tree:1");
    assert_file_contains(PAGE, "ended because it had spent its budget of evaluations (stop.evaluations).");
    assert_file_contains(PAGE, "The objective is “lift”, and more is better.");
    assert_file_contains(PAGE, "The answer is feasible");
    assert_margin("gain &#62;= 80", "81", "1", "yes");
    assert_margin("mass &#60;= 6", "4", "2", "yes");
    assert_margin("offset == 0 +- 1", "-0.25", "0.75", "yes");
    assert_margin("overload &#60;= 0", "-3", "3", "yes");
    shell("rm -r run && sed -i 's/=-3$/=2/; s/gain=81/gain=72/' job.yaml");
    quadlink("run", "job.yaml", "--out", "run");
    assert_margin("gain &#62;= 80", "72", "-8", "no");
    assert_margin("overload &#60;= 0", "2", "-2", "no");
    shell("! grep -q 'is feasible' " PAGE);
}

static void a_network_has_its_scores(void **state) {
    (void)state;
    quadlink("run", EXAMPLE("fruit.yaml"), "--out", "run", "--set", "stop.generations=2");
    char row[80];
    snprintf(row, sizeof row, "<td>Held out</td><td class=\"r\">%.6g</td>",
             result_number("run", "test.loss"));
    assert_file_contains(PAGE, row);
}

static void failures_are_counted_by_cause(void **state) {
    (void)state;
    run_on(0,
           PROGRAM("case $QL_ID in 2|5|7) echo cell $QL_ID is bad >&2; exit 3;; 4) exit 9;; esac; echo "
                   "RESULT $QL_PARAM_x"),
           "tree:3");
    shell("grep -q '>3</td><td class=\"r\">2</td><td>[^<]*status 3' " PAGE);
    shell("grep -q '>1</td><td class=\"r\">4</td><td>[^<]*status 9' " PAGE);
    shell("test $(grep '^<path class=\"\\(red\\|blue\\).*data-trials' " PAGE " | tr -cd M | wc -c) = 20");
    assert_rebuilt_alike();
    shell("truncate -s -3 run/journal");
    assert_contains(quadlink_exits(2, "report", "run")->err, "run/journal is missing or damaged");
}

static void the_timeline_warns_of_retries_only_where_they_are_allowed(void **state) {
    (void)state;
    run_on(0, PROGRAM("echo RESULT $QL_PARAM_x"), "tree:1");
    shell("! grep -q 'all the tries' " PAGE);
    quadlink("resume", "run", "--set", "fitness.retries=1", "--set", "stop.evaluations=22");
    assert_file_contains(PAGE, "all the tries");
}

static void a_failed_run_says_why(void **state) {
    (void)state;
    run_on(1, PROGRAM("exit 7"), "tree:1");
    assert_file_contains(PAGE, "The run failed: every evaluation failed");
    assert_file_contains(PAGE, "no candidate was scored");
    assert_rebuilt_alike();
}

static void an_interrupted_run_shows_the_host_that_it_lost(void **state) {
    (void)state;
    write_text_file("job.yaml", SPHERE);
    program *run = start_quadlink(
        WORDS("run", "job.yaml", "--out", "run", "--hosts", "2", "--topology", "chain:4", ENDLESS), NULL);
    await_text(run, "a second");
    assert_contains(quadlink_exits(2, "report", "run")->err, "still going or was killed");
    pid_t host;
    assert_int_equal(children_of(run->pid, &host, 1), 1);
    assert_int_equal(kill(host, SIGKILL), 0);
    await_text(run, "lost");
    send_signal(run, SIGINT);
    finish(run, 128 + SIGINT);
    assert_true(result_number("run", "nodes.3.parent") == 2);
    assert_true(result_number("run", "nodes.3.lost_s") > 0);
    assert_file_contains(PAGE, "The run was interrupted");
    assert_file_contains(PAGE, "<td class=\"r\">1</td><td>lost after ");
}

static void a_links_traffic_follows_from_the_nodes_totals(void **state) {
    (void)state;
    run_on(0, SPHERE, "binary:4");
    json_t *result = read_result("run");
    json_object_set_new(result, "nodes",
                        json_pack("[oooo]", node_with(0, -1, 900), node_with(1, 0, 1000),
                                  node_with(0, 0, 200), node_with(1, 1, 300)));
    save_result(result);
    quadlink("report", "run");
    assert_file_contains(PAGE, "<td>0 – 1</td><td class=\"r\">700 B</td><td>0 – 1</td>\n"
                               "<tr><td>1 – 3</td><td class=\"r\">300 B</td><td>1 – 1</td>\n"
                               "<tr><td>0 – 2</td><td class=\"r\">200 B</td>");
}

static void a_page_that_cannot_be_written_costs_nothing_else(void **state) {
    (void)state;
    run_on(0, SPHERE, "tree:1");
    shell("rm " PAGE " && mkdir " PAGE);
    assert_contains(quadlink("resume", "run", "--set", "stop.generations=21")->err,
                    "the result is saved, but not its report");
    assert_result_text("run", "status", "finished");
    assert_contains(quadlink_exits(1, "report", "run")->err, PAGE ": cannot write the file");
}

static void damage_is_named_and_the_old_page_stays(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"rm -r run", "cannot open the run folder run"},
        {"rm run/result.json run/checkpoint", "it holds no run"},
        {"truncate -s 200 run/result.json", "run/result.json is damaged: line"},
        {"echo [] >run/result.json", "run/result.json is damaged"},
        {"sed -i s/idle_s/idle/ run/result.json", "idle_s"},
        {"sed -i 's/\"parent\": 0/\"parent\": 2/' run/result.json", "parent does not exist"},
        {"sed -i 's/\"format\": 1/\"format\": 2/' run/result.json", "use a later release"},
        {"rm run/job.yaml", "run/job.yaml: cannot read"},
        {": >run/job.yaml", "run/job.yaml is not the job"},
        {"rm run/history.csv", "run/history.csv: cannot read"},
        {": >run/history.csv", "run/history.csv: row 1 is damaged: the file is cut short"},
        {"truncate -s -2 run/history.csv", "the file is cut short"},
        {"sed -i 3s/,/,x/ run/history.csv", "run/history.csv: row 3 is damaged: cell 2 is not a number"},
        {"sed -i 3s/,// run/history.csv", "it has 4 cells, and the header has 5"},
        {"rm run/front.csv", "run/front.csv: cannot read"},
        {"sed -i 1s/f2/g/ run/front.csv", "does not name every objective"},
        {"sed -i 2d run/front.csv", "members, and the result has"},
    };
    quadlink("run", EXAMPLE("zdt1.yaml"), "--out", "run", "--set", "stop.evaluations=400", "--topology",
             "tree:2");
    shell("mv run whole");
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        shell("rm -rf run && cp -r whole run");
        shell(cases[i][0]);
        assert_contains(quadlink_exits(2, "report", "run")->err, cases[i][1]);
        shell("test ! -d run || cmp whole/report.html " PAGE);
    }
}

static void the_largest_run_has_a_small_page(void **state) {
    (void)state;
    enum { NODES = 65536 };
#ifdef __SANITIZE_THREAD__
    skip(); /* it has one thread, and would take minutes */
#endif
    run_on(0, SPHERE, "tree:1");
    write_text_file(
        "run/job.yaml",
        "parameters: {x: {integer: [0, 999]}}\nsearch: {}\nfitness: {library: none.so, objectives: "
        "{a: minimize, b: minimize, c: minimize, d: maximize, e: maximize, f: maximize}}\n");
    shell("awk 'BEGIN { print \"generation,evaluations,best,mean,seconds\"; for (i = 0; i <= 1000000; i++) "
          "print i \",\" i + 1 \",\" 1000001 - i \",\" int(rand() * 1e7) \",1\" }' >run/history.csv");
    shell("awk 'BEGIN { print \"x,a,b,c,d,e,f\"; for (i = 0; i < 20000; i++) { for (j = 0; j < 6; j++) "
          "printf \"%d,\", rand() * 1000; print i } }' >run/front.csv");
    json_t *result = read_result("run"), *nodes = json_array();
    for (int i = 0; i < NODES; i++)
        json_array_append_new(nodes, node_with(i / 4, i ? (i - 1) / 3 : -1, 1e6));
    json_object_set_new(result, "nodes", nodes);
    json_object_set_new(result, "front",
                        json_pack("{si s{s{} s{} s{} s{} s{} s{}}}", "size", 20000, "objectives", "a", "b",
                                  "c", "d", "e", "f"));
    json_object_set_new(result, "simulated", json_true());
    json_object_set_new(result, "machine", json_string("t800"));
    save_result(result);
    quadlink("report", "run");
    struct stat facts;
    assert_int_equal(stat(PAGE, &facts), 0);
    assert_in_range(facts.st_size, 100000, 3000000);
    assert_file_contains(PAGE, "</h1>\n<p class=\"banner orange\">Simulated on the machine “t800”");
    assert_file_contains(PAGE, ">1M</text>");
    assert_file_contains(PAGE, "sample of 5000 members");
}

#define QUARTERS(last_quarter)                                                                               \
    "parameters: {x: {real: [0, 1]}}\nsearch: {seed: 1, method: random}\nstop: {evaluations: "               \
    "40}\nfitness:\n"                                                                                        \
    "  command: echo RESULT fitness=$((QL_ID < 3 ? 1000000000:QL_ID < 30 ? 200 - QL_ID:" last_quarter        \
    ")) excess=$((QL_ID == 35))\n"

static void the_page_says_whether_the_search_was_still_improving(void **state) {
    (void)state;
    run_on(0, QUARTERS("200 - QL_ID"), "tree:1");
    assert_file_contains(PAGE, "The search was still improving. It last improved at evaluation 40 of 40");
    assert_file_contains(PAGE, "took fitness from 171 to 161. A larger budget");
    assert_file_contains(PAGE, ">170</text>"); /* the penalties do not set the axis */
    shell("rm -r run");
    run_on(0, QUARTERS("QL_ID == 35 ? 5:180") "  constraints: [excess]\n", "tree:1");
    assert_file_contains(PAGE, "The search had levelled off. It last improved at evaluation 30 of 40");
    assert_file_contains(PAGE, "infeasible: 1 point from 5 to 5.");
    assert_file_contains(PAGE, "best feasible so far: a line from 1e+09 at 1 to 171 at 40.");
}

static void no_line_follows_lucky_scores(void **state) {
    (void)state;
    run_on(0,
           "parameters: {x: {real: [0, 1]}}\nsearch: {seed: 1}\nstop: {evaluations: 60}\n"
           "fitness: {command: 'echo RESULT $((QL_SEED % 100))', noisy: true}\n",
           "tree:2");
    assert_file_contains(PAGE, "No recent gain stands out from the noise.");
    assert_file_contains(PAGE, "s mean: a line from");
    shell("! grep -q 'best so far' " PAGE);
    assert_rebuilt_alike();
}

static void steps_and_resumed_runs_are_rebuilt_alike(void **state) {
    (void)state;
    run_on(0,
           "parameters: {x: {real: [0, 1]}}\nsearch: {seed: 1}\nstop: {evaluations: 6}\nfitness:\n  steps:\n"
           "    - {name: mesh, command: 'true'}\n    - {name: solve, command: 'test $QL_ID = 2 && echo FAIL "
           "|| echo RESULT $QL_PARAM_x'}\n",
           "tree:2");
    quadlink("resume", "run", "--set", "stop.evaluations=8");
    assert_file_contains(
        PAGE, "</i>mesh</span><span><i class=\"green\"></i>solve</span><span><i class=\"red\"></i>failed");
    assert_file_contains(PAGE, "\"total\":8,");
    assert_rebuilt_alike();
}

static void a_network_s_chart_is_explained(void **state) {
    (void)state;
    quadlink("run", EXAMPLE("fruit.yaml"), "--out", "run", "--set", "stop.generations=2");
    assert_file_contains(PAGE, "The chart shows what the search minimised");
    shell("grep -q \"at evaluation [0-9]* of $(tail -n 1 run/history.csv | cut -d , -f 2),\" " PAGE);
    assert_rebuilt_alike();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(the_page_gives_the_answer_and_is_rebuilt_from_the_folder_alone),
        scratch_test(the_answer_says_what_was_sought_and_gives_each_margin),
        scratch_test(a_network_has_its_scores),
        scratch_test(failures_are_counted_by_cause),
        scratch_test(the_timeline_warns_of_retries_only_where_they_are_allowed),
        scratch_test(a_failed_run_says_why),
        scratch_test(the_page_says_whether_the_search_was_still_improving),
        scratch_test(no_line_follows_lucky_scores),
        scratch_test(steps_and_resumed_runs_are_rebuilt_alike),
        scratch_test(a_network_s_chart_is_explained),
        scratch_test(an_interrupted_run_shows_the_host_that_it_lost),
        scratch_test(a_links_traffic_follows_from_the_nodes_totals),
        scratch_test(a_page_that_cannot_be_written_costs_nothing_else),
        scratch_test(damage_is_named_and_the_old_page_stays),
        scratch_test(the_largest_run_has_a_small_page),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
