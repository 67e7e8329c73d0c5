/* Nodes that join a root which began alone. */
#include "evaluations.h"

#include <stdio.h>
#include <stdlib.h>

#define SEARCH(keys)                                                                                         \
    "parameters: {x: {real: [-5, 5]}}\nsearch: {seed: 1, population: 16" keys "}\nstop: {evaluations: 16}\n"
/* The root's only node stays on its first candidate until the test lets it go. */
#define SCORE                                                                                                \
    "echo 1 >\"$NEWS\"; while [ -n \"$GO\" ] && [ ! -e \"$GO\" ]; do sleep 0.05; done; echo RESULT 1"

static void see_joiners_take_the_rest(const char *kind, const char *script, const char *search) {
    write_program_job(kind, script, "", search);
    quadlink("keygen", "key");
    open_news();
    char go[4200], *folder = realpath(".", NULL);
    snprintf(go, sizeof go, "GO=%s/go", folder);
    free(folder);
    program *root = start_quadlink(WORDS("run", "job.yaml", "--out", "out", "--topology", "tree:1",
                                         "--listen", "tcp://127.0.0.1:*", "--key", "key"),
                                   &(launch_options){.environment = WORDS(go)});
    const char *address = await_address(root);
    next_news(true);
    program *joiner = start_quadlink(WORDS("join", address, "--key", "key", "--nodes", "8"), NULL);
    for (int begun = 1; begun < 16; begun++)
        next_news(true);
    write_text_file("go", "");
    finish(root, 0);
    finish(joiner, 0);
    assert_int_equal(count_rows(read_evaluations("out"), "node", "0"), 1);
}

static void they_take_the_commands_of_the_generation_that_is_under_way(void **state) {
    (void)state;
    see_joiners_take_the_rest("command", SCORE "\n", SEARCH(""));
}

static void they_take_a_workers_candidates(void **state) {
    (void)state;
    see_joiners_take_the_rest("worker", "while read -r line; do " SCORE "; done\n", SEARCH(""));
}

static void they_take_candidates_in_the_steady_state(void **state) {
    (void)state;
    see_joiners_take_the_rest("command", SCORE "\n", SEARCH(", model: steady-state"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        program_test(they_take_the_commands_of_the_generation_that_is_under_way),
        program_test(they_take_a_workers_candidates),
        program_test(they_take_candidates_in_the_steady_state),
    };
    return cmocka_run_group_tests(tests, adopt_orphans, NULL);
}
