/* quadlink status, on runs that are going, suspended, killed and ended. */
#include "evaluations.h"

#include <quadlink/internal/json.h>

#include <signal.h>
#include <string.h>

#define HERE "\"$TMPDIR/..\""
#define AWAIT_GO "until [ -e " HERE "/go ]; do sleep 0.02; done"
#define RUN "run", "job.yaml", "--out", "out"

static json_t *status;

static void look(void) {
    json_decref(status);
    status = json_loads(quadlink("status", "out", "--json")->out, 0, NULL);
    assert_non_null(status);
}

static const json_t *item(const char *list, size_t index) {
    return json_array_get(json_object_get(status, list), index);
}

static size_t length_of(const char *list) {
    return json_array_size(json_object_get(status, list));
}

static int end_test(void **state) {
    json_decref(status);
    status = NULL;
    return end_program_test(state);
}

/* Each look waits for a heartbeat. */
static void await_status(double evaluations, size_t running) {
    do
        look();
    while (ql_json_member_number(status, "evaluations") != evaluations || length_of("running") != running);
}

static program *start_run(const char *const *arguments) {
    program *root = start_quadlink(arguments, NULL);
    await_text(root, "folder: out");
    return root;
}

/* Of its 12 evaluations, the one with n=3 fails and the last two wait. Those come in a resume, since a
 * failure is not believed until it has been tried again while nothing else runs. */
static program *start_held_run(void) {
    write_program_job(
        "command",
        "[ $QL_PARAM_n != 3 ] || { printf 'no \\033[2J\\377 mesh\\n' >&2; exit 7; }\n"
        "[ $QL_PARAM_n -lt 10 ] || " AWAIT_GO "\necho RESULT $((100 - QL_PARAM_n))\n",
        "", "parameters: {n: {integer: [0, 11]}}\nsearch: {method: grid}\nstop: {evaluations: 10}\n");
    quadlink(RUN, "--cores", "4");
    program *root = start_run(WORDS("resume", "out", "--cores", "4", "--set", "stop.evaluations=12"));
    await_status(10, 2);
    return root;
}

static void check_one_failure(void) {
    assert_int_equal(ql_json_member_number(status, "failures"), 1);
    assert_int_equal(length_of("causes"), 1);
    assert_int_equal(ql_json_member_number(item("causes", 0), "count"), 1);
    assert_int_equal(ql_json_member_number(item("causes", 0), "first_id"), 3);
    assert_contains(ql_json_member_text(item("causes", 0), "cause"), "mesh");
}

static void a_run_shows_its_best_its_failures_and_what_is_running(void **state) {
    (void)state;
    program *root = start_held_run();
    assert_string_equal(ql_json_member_text(status, "status"), "running");
    const json_t *best = json_object_get(status, "best");
    assert_int_equal(ql_json_member_number(best, "id"), 9);
    assert_int_equal(ql_json_member_number(json_object_get(best, "values"), "fitness"), 91);
    assert_int_equal(ql_json_member_number(item("running", 0), "id") +
                         ql_json_member_number(item("running", 1), "id"),
                     21);
    assert_true(ql_json_member_number(item("running", 0), "seconds") >=
                ql_json_member_number(item("running", 1), "seconds"));
    assert_int_equal(ql_json_member_number(json_object_get(status, "root"), "pid"), root->pid);
    check_one_failure();
    const char *text = quadlink("status", "out")->out;
    assert_contains(text, "Evaluations: 10 of 12, 1 failed\n");
    assert_contains(text, "Best fitness: 91\n  n: 9\n");
    assert_contains(text, "  evaluation 11, for ");
    assert_contains(text, "Hosts: 1 working, with 4 nodes\n");
    assert_null(strpbrk(text, "\033\377"));

    quadlink("stop", "out");
    do
        look();
    while (strcmp(ql_json_member_text(status, "status"), "stopping") != 0);
    write_text_file("go", "");
    finish(root, 0);
    look();
    json_t *result = read_result("out");
    assert_true(json_equal(json_object_get(status, "best"), json_object_get(result, "best")));
    assert_true(json_equal(json_object_get(status, "status"), json_object_get(result, "status")));
    json_decref(result);
    assert_int_equal(length_of("running"), 0);
    assert_string_equal(ql_json_member_text(item("hosts", 0), "state"), "ended");
    check_one_failure();
    assert_false(file_exists("out/lock.d"));
}

static void a_watch_follows_a_run_through_a_freeze_a_kill_and_a_resume(void **state) {
    (void)state;
    program *root = start_held_run();
    program *watch =
        start_quadlink(WORDS("status", "out", "--watch"), &(launch_options){.terminal_columns = 100});
    program *log = start_quadlink(WORDS("status", "out", "--watch", "--json"), NULL);
    await_text(watch, "is running");
    send_signal(root, SIGSTOP);
    await_text(watch, "gives no sign of life");
    send_signal(root, SIGKILL);
    finish(root, -SIGKILL);
    await_text(watch, "was killed");
    await_text(watch, "Evaluations: 10 of 12");
    await_text(watch, "Running at the last sign of life: 2");
    write_text_file("go", "");
    quadlink("resume", "out");
    await_text(watch, "has finished");
    await_text(watch, "Best fitness: 89");
    finish(watch, 0);
    const char *lines = finish(log, 0)->out, *last = memrchr(lines, '\n', strlen(lines) - 1);
    assert_non_null(last);
    assert_contains(last, "{\"status\":\"finished\",\"evaluations\":12,");
    await_orphans();
}

static void a_host_where_the_program_fails_is_sick(void **state) {
    (void)state;
    write_program_job("command",
                      "host=$PPID; until [ $(cat /proc/$host/comm) = quadlink ]; do"
                      " host=$(cut -d' ' -f4 /proc/$host/stat); done\n"
                      "! grep -qz '^host$' /proc/$host/cmdline || { echo no licence >&2; exit 1; }\n"
                      "[ $QL_ID -lt 20 ] || [ $QL_ID -gt 99 ] || " AWAIT_GO "\necho RESULT $QL_PARAM_n\n",
                      "", ONE_INTEGER "search: {method: grid}\nstop: {evaluations: 30}\n");
    program *root = start_run(WORDS(RUN, "--hosts", "2", "--cores", "1"));
    await_text(root, "that host rests");
    do
        look();
    while (strcmp(ql_json_member_text(item("hosts", 1), "state"), "sick") != 0);
    assert_contains(ql_json_member_text(item("hosts", 1), "fault"), "no licence");
    assert_string_equal(ql_json_member_text(item("hosts", 0), "state"), "working");
    assert_int_equal(length_of("causes"), 0);
    assert_contains(quadlink("status", "out")->out, "rests, since the program does not work there: ");
    write_text_file("go", "");
    finish(root, 0);
}

static void a_running_step_is_named(void **state) {
    (void)state;
    write_text_file("solve.sh", AWAIT_GO "; echo RESULT 1\n");
    write_text_file("job.yaml", ONE_INTEGER
                    "stop: {evaluations: 1}\nfitness:\n  steps:\n"
                    "  - {name: mesh, command: 'true'}\n  - {name: solve, command: sh solve.sh}\n");
    program *root = start_run(WORDS(RUN));
    do
        look();
    while (strcmp(ql_json_member_text(item("running", 0), "step"), "solve") != 0);
    assert_contains(quadlink("status", "out")->out, "evaluation 0 in step solve, for ");
    write_text_file("go", "");
    finish(root, 0);
}

static void a_quick_search_for_a_front_shows_its_hypervolume(void **state) {
    (void)state;
    program *root = start_run(WORDS("run", EXAMPLE("zdt1.yaml"), "--out", "out", "--threads", "1", "--set",
                                    "stop={generations: 1e9}"));
    do
        look();
    while (!json_object_get(status, "front"));
    assert_true(json_is_null(json_object_get(status, "best")));
    send_signal(root, SIGINT);
    finish(root, 128 + SIGINT);
    const char *text = quadlink("status", "out")->out;
    assert_contains(text, "was interrupted");
    assert_contains(text, "has a hypervolume of ");
}

static void a_folder_without_a_sound_run_is_refused(void **state) {
    (void)state;
    assert_contains(quadlink_exits(2, "status", "out")->err, "cannot open the run folder out");
    shell("mkdir out");
    assert_contains(quadlink_exits(2, "status", "out")->err, "holds no run");
    write_text_file("out/result.json", "{\"status\": ");
    assert_contains(quadlink_exits(2, "status", "out")->err, "result.json is damaged: line 1");
    write_text_file("out/result.json", "[]");
    assert_contains(quadlink_exits(2, "status", "out", "--watch")->err, "result.json is damaged");
}

#define status_test(test) cmocka_unit_test_setup_teardown(test, begin_program_test, end_test)

int main(void) {
    const struct CMUnitTest tests[] = {
        status_test(a_run_shows_its_best_its_failures_and_what_is_running),
        status_test(a_watch_follows_a_run_through_a_freeze_a_kill_and_a_resume),
        status_test(a_host_where_the_program_fails_is_sick),
        status_test(a_running_step_is_named),
        status_test(a_quick_search_for_a_front_shows_its_hypervolume),
        status_test(a_folder_without_a_sound_run_is_refused),
    };
    return cmocka_run_group_tests(tests, adopt_orphans, NULL);
}
