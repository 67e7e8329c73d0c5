/* Programs that are given a filled template, and whose results are read by patterns. */
#include "evaluations.h"

#include <stdio.h>

#define EIGHT ONE_INTEGER "stop: {evaluations: 8}\n"
#define DECK ", templates: {case/deck: deck.in}"
#define READS_N ", read: {fitness: 'n=(\\S+)'}"
#define READS_LOG ", read: {fitness: {file: case/log, pattern: 'n=(\\S+)'}}"

static void assert_each_read_its_own(void) {
    json_t *rows = read_evaluations("out");
    assert_int_equal(count_rows(rows, "status", "ok"), 8);
    for (size_t i = 0; i < json_array_size(rows); i++)
        assert_true(cell_number(json_array_get(rows, i), "fitness") ==
                    cell_number(json_array_get(rows, i), "n"));
}

static void each_evaluation_has_its_own_deck_and_log(void **state) {
    (void)state;
    static const char *const keys[] = {DECK READS_LOG, DECK READS_LOG ", files: [fit.sh, case]"};
    write_text_file("deck.in", "#!/bin/sh\necho n={{n}}D0\n");
    shell("chmod +x deck.in; mkdir real; ln -s real case; echo old >case/deck; echo n=-1 >case/log");
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++) {
        write_program_job("command", "test ! -e case/log && case/deck >case/log", keys[i], EIGHT);
        run_job(0, "--quiet", "--topology", "tree:4", "--hosts", "2");
        assert_each_read_its_own();
        quadlink("eval", "out", "best", "--in", "again");
        shell("test -x again/case/deck && test -s again/case/log && rm -r again");
        shell("rm -r out; test \"$(cat real/*)\" = \"$(printf 'old\\nn=-1')\"");
    }
}

static void a_deck_finds_what_it_names_above_a_crowded_folder(void **state) {
    (void)state;
    shell(
        "mkdir job models2; touch $(seq 200); echo n=3 >models2/lib; echo 'cat ../models2/lib' >job/deck.in");
    write_text_file("job/job.yaml", "fitness: {command: sh case/deck" DECK READS_N "}\n" EIGHT);
    assert_contains(quadlink("check", "job/job.yaml")->out, "read | fitness = 3");
}

static void the_deck_and_the_log_can_be_kept(void **state) {
    (void)state;
    write_text_file("deck.in", "n={{id}}");
    write_program_job("command", "cp case/deck case/log", DECK READS_LOG ", keep: [case]", EIGHT);
    run_job(0, "--quiet");
    assert_file_contains("out/evaluations/5/case/deck", "n=5");
    assert_file_contains("out/evaluations/5/case/log", "n=5");
}

static void an_old_file_is_never_a_result(void **state) {
    (void)state;
    shell("mkdir case; echo n=-1 >case/log");
    write_program_job("command", "test $((QL_ID % 2)) = 1 || echo n=5 >case/log", READS_LOG, EIGHT);
    run_job(0, "--quiet", "--topology", "tree:1");
    assert_int_equal(count_rows(read_evaluations("out"), "fitness", "5"), 4);
    assert_file_contains("out/failures/1.log", "no file case/log was written, from which to read fitness");
}

static void a_choice_arrives_as_its_text(void **state) {
    (void)state;
    write_text_file("deck.in", "<{{c}}>");
    write_program_job("command", "cat case/deck; echo; echo RESULT 1", DECK ", read: {got: '<(.*)>'}",
                      "parameters: {c: {choice: ['{{x}}', '$(touch a)', '\\1']}}\nsearch: {method: grid}\n");
    run_job(0, "--quiet");
    json_t *rows = read_evaluations("out");
    for (const char *const *text = WORDS("{{x}}", "$(touch a)", "\\1"); *text; text++)
        assert_int_equal(count_rows(rows, "got", *text), 1);
    assert_false(file_exists("a") || file_exists("case/deck"));
}

static void check_shows_the_deck_and_each_match(void **state) {
    (void)state;
    write_text_file("deck.in", "n=7 for {{n:.1f}}\nRESULT = of our own");
    write_program_job("command", "cat case/deck; echo $QL_PARAM_unset", DECK READS_N,
                      "parameters: {n: {integer: [3, 4]}}\nsearch: {start: [{n: 3}]}\n");
    assert_contains(quadlink_exits(2, "check", "job.yaml", "--set", "fitness.templates=null")->err,
                    "did you mean");
    const char *out = quadlink("check", "job.yaml")->out;
    assert_contains(out, "  deck | ==> case/deck <==\n  deck | n=7 for 3.0\n");
    assert_contains(out, "  read | fitness = 7, from stdout\n");
}

static void a_failure_says_what_was_near(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"echo Gain: 12", "fitness: 'gain = (.*)'", "pattern of fitness; nearest in stdout: \"Gain: 12\""},
        {"echo gain = 1 >&2", "fitness: 'gain = (.*)'", "it matches in stderr"},
        {"echo no licence", "fitness: 'gain = (.*)'", "last line was: no licence"},
        {"echo RESULT 1", "mass: 'mass = (.*)'", "matches the pattern of mass"},
        {"echo gain = high", "fitness: 'gain = (.*)'", "stdout gives fitness as \"high\""},
        {"echo gain = 1; echo FAIL diverged", "fitness: 'gain = (.*)'", "diverged"},
        {"echo gain = 1", "gain: 'gain = (.*)'", "as in objectives: {gain: minimize}"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char keys[100];
        snprintf(keys, sizeof keys, ", read: {%s}", cases[i][1]);
        write_program_job("command", cases[i][0], keys, EIGHT);
        assert_contains(quadlink_exits(1, "check", "job.yaml")->err, cases[i][2]);
    }
}

static void bad_keys_are_refused_before_the_run(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {", templates: {deck: bad.in}", "bad.in:2:2: unknown parameter \"m\""},
        {", templates: {deck: wide.in}", "save it as UTF-8"},
        {", templates: {./deck.in: deck.in}", "is its own template"},
        {", templates: {../deck: deck.in}", "inside the program's folder"},
        {", templates: {a: deck.in, a/b: deck.in}", "cannot both be written"},
        {", templates: {deck.in: deck}", "each entry is DECK: TEMPLATE"},
        {", templates: [deck.in]", "must be a map"},
        {DECK ", in_place: true", "in_place is set"},
        {READS_LOG ", in_place: true", "its own case/log"},
        {", read: {fitness: 'a(b'}", "missing closing parenthesis"},
        {", read: {fitness: {file: log}}", "needs a pattern"},
        {", read: {fitness: {file: /log, pattern: a}}", "inside the program's folder"},
    };
    write_text_file("deck.in", "{{n}}");
    shell("iconv -t UTF-16 deck.in >wide.in");
    write_text_file("bad.in", "\n {{m}}");
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        write_program_job("command", "echo RESULT 1", cases[i][0], EIGHT);
        assert_contains(run_job(2, "--quiet")->err, cases[i][1]);
    }
    write_program_job("worker", "echo RESULT 1", READS_N, EIGHT);
    assert_contains(run_job(2, "--quiet")->err, "use command in place of worker");
}

static void a_changed_template_is_refused_on_resume(void **state) {
    (void)state;
    write_text_file("deck.in", "n={{n}}");
    write_program_job("command", "cat case/deck", DECK READS_N, EIGHT);
    run_job(0, "--quiet", "--set", "stop.evaluations=4");
    write_text_file("deck.in", "n=1{{n}}");
    assert_contains(quadlink_exits(2, "resume", "out", "--set", "stop.evaluations=8")->err,
                    "case/deck (fitness.templates)");
    write_text_file("deck.in", "n={{n}}");
    quadlink("resume", "out", "--set", "stop.evaluations=8");
    assert_each_read_its_own();
}

/* The power is that of the same circuit when a script wrote its deck in micrometres and picofarads. */
static void the_amplifier_needs_no_script(void **state) {
    (void)state;
    shell("command -v ngspice >/dev/null || touch absent");
    if (file_exists("absent"))
        skip();
    static const char start[] = "search.start=[{w1: 18.1e-6, w3: 1.185e-6, w5: 21.8e-6, w6: 28.7e-6, "
                                "w7: 4.87e-6, l: 0.3501e-6, ib: 2.002e-6, cc: 0.47e-12, rz: 22000}]";
    quadlink("run", EXAMPLE("opamp/opamp.yaml"), "--out", "out", "--seed", "1", "--set", start, "--set",
             "stop.evaluations=6");
    const json_t *first = NULL, *rows = read_evaluations("out");
    for (size_t i = 0; i < json_array_size(rows); i++)
        first = cell_number(json_array_get(rows, i), "id") == 0 ? json_array_get(rows, i) : first;
    assert_int_equal(json_array_size(rows), 6);
    assert_in_range(cell_number(first, "power") * 1e7, 524, 526);
    assert_in_range(cell_number(first, "gain"), 80, 100);
    assert_false(file_exists(EXAMPLE("opamp/opamp.cir")));
}

static void a_parameter_that_the_deck_leaves_out_is_refused(void **state) {
    (void)state;
    write_text_file("deck.in", "n={{n}} width=3");
    write_program_job("command", "cat case/deck", DECK READS_N,
                      "parameters: {n: {integer: [0, 9]}, width: {real: [1, 5]}}\n");
    assert_contains(run_job(2, "--quiet")->err, "no template uses the parameter width");
    quadlink("check", "job.yaml", "--set", "fitness.command=true $QL_PARAM_width; cat case/deck");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        program_test(each_evaluation_has_its_own_deck_and_log),
        program_test(a_deck_finds_what_it_names_above_a_crowded_folder),
        program_test(the_deck_and_the_log_can_be_kept),
        program_test(an_old_file_is_never_a_result),
        program_test(a_parameter_that_the_deck_leaves_out_is_refused),
        program_test(a_choice_arrives_as_its_text),
        program_test(check_shows_the_deck_and_each_match),
        program_test(a_failure_says_what_was_near),
        program_test(bad_keys_are_refused_before_the_run),
        program_test(a_changed_template_is_refused_on_resume),
        program_test(the_amplifier_needs_no_script),
    };
    return cmocka_run_group_tests(tests, adopt_orphans, NULL);
}
