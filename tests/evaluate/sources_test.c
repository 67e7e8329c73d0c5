/* The files that a command is taken to depend on. */
#include "support/testing.h"

#include <quadlink/internal/users_fitness.h>

static ql_status note_name(const ql_fitness_source *source, void *names) {
    ql_put_format(names, "%s;", source->name);
    return QL_OK;
}

static void check_sources(const char *command, const char *expected) {
    static const char text[] = "{parameters: {x: {real: [0, 1]}}, fitness: {}}";
    ql_yaml *job;
    ql_problem *problem;
    ql_writer names = {0};
    assert_ok(ql_yaml_parse("the job", text, strlen(text), &job));
    assert_ok(ql_yaml_put_text(job, "fitness.command", command));
    assert_ok(ql_problem_read(ql_yaml_get(job, "parameters"), ql_yaml_get(job, "fitness"), &problem));
    assert_ok(ql_fitness_visit_sources(problem, note_name, &names));
    assert_string_equal(names.size ? (const char *)names.data : "", expected);
    ql_writer_free(&names);
    ql_problem_free(problem);
    ql_yaml_free(job);
}

static void code_counts_and_what_a_command_writes_does_not(void **state) {
    (void)state;
    write_text_file("model", "print(1)\n");
    write_text_file("model.py", "print(1)\n");
    write_text_file("simulate", "#!/bin/sh\n");
    write_text_file("out", "1\n");
    check_sources("python3 model.py out", "model.py;");
    check_sources("python3 model > out", "model;");
    check_sources("python3 < model", "model;");
    check_sources(". ./model && cat out", "./model;");
    check_sources("true; . model", "model;");
    check_sources("./simulate . out", "./simulate;");
    check_sources("cat model.py | python3 > out", "model.py;");
    check_sources("cat model.py | sh >>out", "model.py;");
}

int main(void) {
    const struct CMUnitTest tests[] = {scratch_test(code_counts_and_what_a_command_writes_does_not)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
