/* The signals with which batch systems warn a job, and which they send to all its processes in no order. */
#include "program.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

/* One evaluation tells its own number and its warden's, and waits, once. */
static const char job[] = "parameters: {x: {integer: [1, 6]}}\n"
                          "fitness:\n"
                          "  command: |\n"
                          "    if [ $QL_PARAM_x = 2 ] && [ ! -e \"$HERE/pids\" ]; then\n"
                          "      echo $$ $PPID >\"$HERE/draft\" && mv \"$HERE/draft\" \"$HERE/pids\"\n"
                          "      exec sleep 1000\n"
                          "    fi\n"
                          "    echo RESULT $QL_PARAM_x\n"
                          "search: {seed: 1, population: 6}\n"
                          "stop: {evaluations: 6}\n";

static void check_warning(int number) {
    char *here = getcwd(NULL, 0), *rest;
    setenv("HERE", here, 1);
    free(here);
    write_text_file("job.yaml", job);
    program *run = start_quadlink(WORDS("run", "job.yaml", "--out", "warned"), NULL);
    for (int glances = 0; !file_exists("pids"); glances++, usleep(5000))
        assert_true(glances < 20000);
    char *pids = read_text_file("pids");
    pid_t fitness = (pid_t)strtol(pids, &rest, 10), warden = (pid_t)strtol(rest, NULL, 10);
    free(pids);
    assert_true(fitness > 1 && warden > 1);
    assert_int_equal(kill(warden, number), 0);
    assert_int_equal(kill(fitness, number), 0);
    send_signal(run, number);
    finish(run, 128 + number);
    assert_result_text("warned", "status", "interrupted");

    quadlink("resume", "warned");
    quadlink("run", "job.yaml", "--out", "undisturbed");
    assert_same_result("warned", "undisturbed");
}

static void sigusr1_saves_the_run(void **state) {
    (void)state;
    check_warning(SIGUSR1);
}

static void sigusr2_saves_the_run(void **state) {
    (void)state;
    check_warning(SIGUSR2);
}

static void sigxcpu_saves_the_run(void **state) {
    (void)state;
    check_warning(SIGXCPU);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(sigusr1_saves_the_run),
        scratch_test(sigusr2_saves_the_run),
        scratch_test(sigxcpu_saves_the_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
