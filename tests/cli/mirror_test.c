/* Programs without `files`: evaluations do not disturb each other, and a run never mixes two programs. */
#include "evaluations.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FOUR_NODES                                                                                           \
    "parameters: {n: {integer: [1000, 9999]}}\nsearch: {seed: 1, population: 8, shares: equal}\n"            \
    "stop: {evaluations: 16}\ntopology: tree:4\n"
#define LOG_CALL "echo $n >>calls; "
#define SOLVE(deck) "echo $n >" deck "; sleep 0.02; echo RESULT $(cat " deck ")"

/* The job lies in a folder of its own, and the script has the parameter as $n. */
static void write_job(const char *key, const char *command, const char *script) {
    char text[1024];
    shell("mkdir -p job");
    snprintf(text, sizeof text, FOUR_NODES "fitness: {%s: '%s'}", key, command);
    write_text_file("job/job.yaml", text);
    bool worker = *key == 'w';
    snprintf(text, sizeof text, "%s%s%s", worker ? "while " NEXT_CANDIDATE "; do " : "n=$QL_PARAM_n; ",
             script, worker ? "; done" : "");
    write_text_file("job/sim.sh", text);
}

static void run_and_check_rows(const char *hosts) {
    quadlink("run", "job/job.yaml", "--out", "job/out", "--hosts", hosts);
    json_t *rows = read_evaluations("job/out"), *row;
    size_t index;
    assert_int_equal(count_rows(rows, "status", "ok"), 16);
    json_array_foreach(rows, index, row) assert_string_equal(cell_text(row, "fitness"), cell_text(row, "n"));
}

static void every_row_is_right_wherever_the_deck_lies(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"true", SOLVE("deck.in")},
        {"echo 1 >deck.in", SOLVE("deck.in")},
        {"echo x=1 >deck", "sed -i s/=.*/=$n/ deck; sleep 0.02; echo RESULT $(cut -d= -f2 deck)"},
        {"truncate -s 3M deck.in", SOLVE("deck.in")},
        {"mkdir -p a/b", SOLVE("a/b/deck.in")},
        {"true", "mkdir work && cd work && " SOLVE("deck.in") " && cd .. && rm -r work"},
        {"mkdir ../work", SOLVE("../work/deck.in")},
        {"true", SOLVE("../deck.in")},
        {"true", "cd \"$(dirname \"$0\")\"; " SOLVE("deck.in")},
        {"sed -i \"1s|^|cd $PWD; |\" sim.sh", SOLVE("deck.in")},
        {"mkdir ../scratch; ln -s ../scratch work", SOLVE("work/deck.in")},
        {"mkdir .w", "d=.$(echo w); " SOLVE("$d/deck.in")},
        {"mkdir form; truncate -s 3M form/deck",
         "rm -rf case; cp -r form case; " SOLVE("case/deck") "; [ $(wc -c <form/deck) -gt 9 ]"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char prepare[128];
        print_message("%s\n", cases[i][1]);
        write_job("command", "sh sim.sh", cases[i][1]);
        snprintf(prepare, sizeof prepare, "cd job && %s", cases[i][0]);
        shell(prepare);
        run_and_check_rows(i % 2 ? "2" : "1");
        shell("[ -z \"$(find job -name '*~' -o -name '.quadlink*')\" ] && rm -rf job work scratch deck.in*");
    }
}

static void workers_and_libraries_have_their_own_decks_too(void **state) {
    (void)state;
    write_job("worker", "exec 3>>open.log; . ./sim.sh", "echo $n >&3; " LOG_CALL SOLVE("deck.in"));
    run_and_check_rows("2");
    shell(
        "cd job && [ $(sort -u calls | wc -l) = 16 ] && [ $(cat calls open.log | wc -l) = 32 ] && rm -r out");
    write_text_file("job/fit.c", "#include <stdio.h>\n#include <unistd.h>\n"
                                 "int quadlink_fitness(const double *x, size_t count, double *values) {\n"
                                 "FILE *f = fopen(\"deck.in\", \"w\"); fprintf(f, \"%g\", *x); fclose(f);\n"
                                 "usleep(20000); f = fopen(\"deck.in\", \"r\");\n"
                                 "return fscanf(f, \"%lf\", values) != 1 || fclose(f); }\n");
    shell("cd job && cc -shared -fPIC fit.c -o fit.so");
    write_text_file("job/job.yaml", FOUR_NODES "fitness: {library: fit.so, expensive: true}");
    run_and_check_rows("1");
}

static void a_program_loses_none_of_what_it_writes(void **state) {
    (void)state;
    write_job("command", "sh sim.sh",
              LOG_CALL "log=un; echo same >>${log}named; touch old big; echo $n >>old; echo $n >>big\n"
                       "[ -e t.csv ] || echo n >t.csv; echo $n >>t.csv\n"
                       "mkdir -p runs/$n; echo $n >runs/$n/out; ln -s runs/$n link$n; echo $n >out$n\n"
                       "mv big.dat moved; mv moved big.dat; rm -f stale; " SOLVE("deck.in"));
    shell("cd job && echo 0 >old && seq 400000 >big && truncate -s 3M big.dat && touch stale");
    run_and_check_rows("2");
    shell("cd job && [ $(sort -u calls | wc -l) = 16 ] && [ $(wc -l <calls) = 16 ]");
    shell("cd job && [ $(wc -l <unnamed) = 16 ] && [ $(wc -l <old) = 17 ] && [ $(wc -l <big) = 400016 ]");
    shell("cd job && [ $(wc -l <t.csv) = 17 ] && [ -s big.dat ] && [ -s deck.in ] && [ ! -e stale ]");
    shell("cd job && for n in $(cat calls); do [ $(cat link$n/out) = $(cat out$n) ] || exit; done");
    quadlink("resume", "job/out", "--set", "stop.evaluations=20");
}

static void tidying_the_private_folders_removes_nothing_of_the_users(void **state) {
    (void)state;
    write_job("command", "sh sim.sh", "rm -rf \"${QL_SCRATCH%/*}\"/*; echo RESULT $n");
    write_text_file("job/thesis", "text");
    run_and_check_rows("1");
    assert_true(file_exists("job/thesis"));
}

static void a_crowded_folder_still_gives_every_file(void **state) {
    (void)state;
    static const char *const scripts[] = {
        SOLVE("deck.in"), "echo RESULT $((n + $(cat f$((n % 2100 + 1)) | wc -l) - 1))",
        "set -- f*; echo RESULT $((n + $# - 2100))",
        "python3 -Sc \"\nimport os\nprint('RESULT', $n + (len(os.listdir()) < 2100))\""};
    shell("mkdir job && cd job && for i in $(seq 2100); do echo >f$i; done");
    for (size_t i = 0; i < sizeof scripts / sizeof *scripts; i++) {
        write_job("command", "sh sim.sh", scripts[i]);
        run_and_check_rows("1");
        shell("rm -r job/out");
    }
}

static void a_changed_input_is_refused_on_resume_and_nothing_else_is(void **state) {
    (void)state;
    write_job("command", "sh sim.sh",
              LOG_CALL "# see notes\nt=tar; cat ${t}get.txt ../above large >/dev/null; " SOLVE("deck.in"));
    shell("cd job && echo 3 | tee target.txt notes ../above >other && truncate -s 3M large");
    run_and_check_rows("2");
    shell("cd job && echo 4 | tee notes other new calls >deck.in && touch target.txt large");
    quadlink("run", "job/job.yaml", "--out", "job/another");
    quadlink("resume", "job/out", "--set", "stop.evaluations=20");
    shell("cd job && echo 4 | tee target.txt ../above >>large");
    const char *refusal = quadlink_exits(2, "resume", "job/out", "--set", "stop.evaluations=24")->err;
    assert_contains(refusal, "target.txt (fitness.folder)");
    assert_contains(refusal, "../above (fitness.folder)");
    assert_contains(refusal, "large (fitness.folder)");
    quadlink("resume", "job/out", "--set", "stop.evaluations=24", "--accept-changes");
    shell("mv job moved");
    quadlink("resume", "moved/out", "--set", "stop.evaluations=28", "--set", "fitness.folder=moved");
    shell("rm moved/target.txt");
    assert_contains(quadlink_exits(2, "resume", "moved/out")->err, "target.txt (fitness.folder, gone)");
}

/* The script stands in for the user, by a path that does not lead through its mirror. */
static void an_edit_during_the_run_ends_it_with_no_wrong_row(void **state) {
    (void)state;
    static const char *const edited[] = {"sim.sh", "offset"};
    for (size_t i = 0; i < 4; i++) {
        char script[256];
        snprintf(script, sizeof script,
                 "[ ${id-$QL_ID} = 9 ] && sed -i s/^00/01/ \"$TMPDIR/../job/%s\"; sleep 0.02; echo RESULT "
                 "$((n + \\\n"
                 "00 + $(cat offset)))",
                 edited[i % 2]);
        write_job(i / 2 ? "worker" : "command", "sh sim.sh", script);
        write_text_file("job/offset", "00");
        program *run = quadlink_exits(1, "run", "job/job.yaml", "--out", "out", "--hosts", "2", "--set",
                                      "stop.evaluations=200");
        assert_contains(run->err, "which the fitness reads, was changed during the run");
        json_t *rows = read_evaluations("out"), *row;
        size_t index;
        assert_true(json_array_size(rows) >= 8);
        json_array_foreach(rows, index, row)
            assert_string_equal(cell_text(row, "fitness"), cell_text(row, "n"));
        assert_contains(quadlink_exits(2, "resume", "out")->err, edited[i % 2]);
        shell("rm -r job out");
    }
}

static void a_path_from_the_home_folder_leads_into_the_mirror(void **state) {
    (void)state;
    write_job("command", "sh ~/job/sim.sh",
              "cd $HOME/job && ! [ . -ef \"$TMPDIR/../job\" ] && echo RESULT $n");
    const launch_options at_home = {.wrapper = WORDS("sh", "-c", "HOME=$(pwd -P) exec \"$@\"", "sh")};
    finish(start_quadlink(WORDS("check", "job/job.yaml"), &at_home), 0);
}

static void a_named_file_in_a_linked_folder_is_watched(void **state) {
    (void)state;
    write_job("command", "sh sim.sh", "cat data/table >/dev/null; echo RESULT $n");
    shell("mkdir data && echo 1 >data/table && touch -d yesterday data data/table && ln -s ../data job/data");
    run_and_check_rows("1");
    shell("echo 2 >data/table");
    assert_contains(quadlink_exits(2, "resume", "job/out")->err, "data/table (fitness.folder)");
}

static void a_script_stays_watched_though_the_command_changes_its_mode(void **state) {
    (void)state;
    write_job("command", "chmod +x sim.sh; ./sim.sh", "echo RESULT $n");
    run_and_check_rows("1");
    shell("echo >>job/sim.sh");
    assert_contains(quadlink_exits(2, "resume", "job/out")->err, "sim.sh (fitness.command)");
}

static void a_workers_log_has_every_recorded_evaluation_after_a_kill(void **state) {
    (void)state;
    write_job("worker", "sh sim.sh",
              LOG_CALL "[ $id = 200 ] && kill -9 $(cat \"$TMPDIR/../root\"); echo RESULT $n");
    const launch_options telling_its_pid = {.wrapper = WORDS("sh", "-c", "echo $$ >root; exec \"$@\"", "sh")};
    finish(start_quadlink(WORDS("run", "job/job.yaml", "--out", "out", "--set", "stop.evaluations=999",
                                "--set", "fitness.noisy=true"),
                          &telling_its_pid),
           -9);
    await_orphans();
    assert_true(json_array_size(read_evaluations("out")) > 8);
    shell("[ $(wc -l <job/calls) -ge $(($(wc -l <out/evaluations.csv) - 1)) ]");
}

#define COUNT "echo $(($(cat count) + 1)) >count"
#define IN_TURN "one at a time"

static bool is_run_in_turn(void) {
    return strstr(quadlink("check", "job/job.yaml")->out, IN_TURN) != NULL;
}

/* The first three are understood, and so keep their mirrors. */
static void a_script_that_takes_locks_has_its_own_deck_and_a_common_counter(void **state) {
    (void)state;
    static const char *const updates[] = {
        "flock lock sh -c '" COUNT "; echo >>log'",
        "(flock -w 60 9; c=$(cat count); echo $((c + 1)) >count; echo >>log) 9>lock",
        "L=lock; exec 9>\"$L\"\nflock 9\n" COUNT "\necho | tee -a log\nflock -u 9",
        "flock lock sh -c '" COUNT ".new; mv count.new count; echo >>log'",
        "flock $(echo lock) sh -c '" COUNT "; echo >>log'"};
    for (size_t i = 0; i < sizeof updates / sizeof *updates; i++) {
        char script[256];
        snprintf(script, sizeof script, "%s; %s", updates[i], SOLVE("deck.in"));
        write_job("command", "sh sim.sh", script);
        write_text_file("job/count", "0");
        run_and_check_rows("2");
        shell("cd job && [ $(cat count) = 16 ] && [ $(wc -l <log) = 16 ] && [ -f lock ]");
        assert_int_equal(is_run_in_turn(), i >= 3);
        shell("rm -r job");
    }
}

static void a_lock_in_a_mirror_is_the_real_one(void **state) {
    (void)state;
    write_job("command", "sh sim.sh", "flock -n lock true && echo RESULT $n");
    assert_false(is_run_in_turn());
    const launch_options locked = {.wrapper = WORDS("flock", "job/lock")};
    finish(start_quadlink(WORDS("check", "job/job.yaml"), &locked), 1);
}

/* @ stands for a folder beside the job's. */
static void write_job_with_path(const char *key, const char *script) {
    write_job(key, "sh sim.sh", script);
    shell("mkdir -p case && echo 0 >case/table && sed -i \"s|@|$PWD/case|g\" job/sim.sh");
}

static void evaluations_that_write_to_a_fixed_path_take_turns(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"command", SOLVE("@/deck")},
        {"worker", "cd @; " SOLVE("deck")},
        {"files: [sim.sh], command",
         "D=@; echo $n >in; cp in \"$D/deck\"; sleep 0.02; echo RESULT $(cat @/deck)"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        write_job_with_path(cases[i][0], cases[i][1]);
        run_and_check_rows("2");
        assert_true(is_run_in_turn());
        assert_null(
            strstr(quadlink("check", "job/job.yaml", "--set", "fitness.in_place=true")->out, IN_TURN));
        shell("rm -r job");
    }
}

static void only_a_fixed_path_that_may_be_overwritten_costs_parallelism(void **state) {
    (void)state;
    static const struct {
        const char *script;
        bool in_turn;
    } cases[] = {{"echo | tee @/deck", true},
                 {"if false; then echo >~/deck; fi", true},
                 {"false && echo >\"${HOME}/deck\"", true},
                 {"case $n in 0) ;; *) sh -c 'echo >@/deck';; esac", true},
                 {"cd @ && touch deck", true},
                 {"exec 3>@/deck; echo >&3", true},
                 {"exec 3>>@/log 4<sim.sh 5>/dev/null", false},
                 {"exec 9>@/lock; flock 9; flock -u 9", false},
                 {"cd @; awk 'BEGIN { print 1 >\"deck\" }'", true},
                 {"flock lock mkdir -p run", true},
                 {"echo >>@/log 2>@/errors; echo >/dev/null; echo | tee -a @/log", false},
                 {"echo >@/deck$$; echo >@/$QL_ID; D=@/$(echo $n); echo >$D", false},
                 {"cp @/table deck; echo >out$n; cp out$n @", false},
                 {"(cd @; cat table); x=$(cd @ && awk '$1 > 0' table); touch deck", false},
                 {"cd @; mkdir -p run$n; cd run$n; touch deck", false},
                 {"echo '>@/deck' # >@/deck\ncat <<E\necho >@/deck\nE\ntrue", false}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char script[256];
        print_message("%s\n", cases[i].script);
        snprintf(script, sizeof script, "%s\necho RESULT 1", cases[i].script);
        write_job_with_path("command", script);
        assert_int_equal(is_run_in_turn(), cases[i].in_turn);
    }
}

static void evaluations_share_the_folder_if_they_ask_to(void **state) {
    (void)state;
    write_job("command", "sh sim.sh", "[ . -ef \"$TMPDIR/../job\" ] && echo RESULT $n");
    quadlink_exits(1, "check", "job/job.yaml");
    quadlink("check", "job/job.yaml", "--set", "fitness.in_place=true");
}

#define TWO_PARAMETERS "parameters={n: {integer: [1, 9]}, span: {integer: [1, 9]}}"

static void a_misspelt_variable_is_refused_before_anything_runs(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"echo RESULT 1$QL_PARAM_SPAN",
         "QL_PARAM_SPAN, which no parameter sets; did you mean QL_PARAM_span?"},
        {"echo RESULT 1${QL_PARAM_width} # not $QL_PARAM_span", "did you mean QL_PARAM_span?"},
        {"echo $QL_PARAM_span; echo RESULT 1$QL_PARAM_spna", "reads QL_PARAM_spna"},
        {"awk 'BEGIN { print \"RESULT\", ENVIRON[\"QL_PARAM_spn\"] + 0 }'", "reads QL_PARAM_spn"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        write_job("command", "touch ran; sh sim.sh", cases[i][0]);
        assert_contains(quadlink_exits(2, "check", "job/job.yaml", "--set", TWO_PARAMETERS)->err,
                        cases[i][1]);
        assert_contains(
            quadlink_exits(2, "run", "job/job.yaml", "--out", "out", "--set", TWO_PARAMETERS)->err,
            cases[i][1]);
        assert_false(file_exists("job/ran") || file_exists("out"));
    }
}

/* In all but the last, nothing names the parameter `span`, so any unknown name could pass for it. */
static void a_variable_that_may_be_meant_is_not_refused(void **state) {
    (void)state;
    static const char *const scripts[] = {
        "\n# $QL_PARAM_old\ntrue # $QL_PARAM_older",
        "printenv QL_PARAM_x$n QL_PARAM_$n QL_PARAM_x_${n}; eval echo \\$QL_PARAM_y_$n",
        "echo ${QL_PARAM_y:-3} $QL_PARAM_y",
        "QL_PARAM_y=3; echo $QL_PARAM_y",
        "echo $QL_PARAM_fixed; . ./settings",
        "if [ -n \"$QL_PARAM_y\" ]; then echo $QL_PARAM_y; fi",
        ": \"os.environ.get('QL_PARAM_y', 3) or 'QL_PARAM_z' in os.environ\"",
        "echo $QL_PARAM_users",
        "grep -o 'params.*'; echo $QL_PARAM_extra",
        "echo $QL_PARAM_span; [ $n = 0 ] && echo $QL_PARAM_spar $QL_PARAM_N"};
    setenv("QL_PARAM_users", "1", 1);
    const char *said = NULL;
    for (size_t i = 0; i < sizeof scripts / sizeof *scripts; i++) {
        write_job("command", "sh sim.sh; echo RESULT 1", scripts[i]);
        write_text_file("job/settings", "QL_PARAM_fixed=2\n");
        said = quadlink("check", "job/job.yaml", "--set", TWO_PARAMETERS)->out;
    }
    unsetenv("QL_PARAM_users");
    assert_contains(said, "may read QL_PARAM_spar");
    quadlink("run", "job/job.yaml", "--out", "out", "--set", TWO_PARAMETERS);
}

/* The outage begins with trial 9. Each control during it has made its folder before it fails. */
static void a_program_that_makes_a_folder_outlasts_an_outage(void **state) {
    (void)state;
    static const char *const cases[][3] = {{"command", "run_$QL_ID", "run_[0-9] run_1[0-5]"},
                                           {"command", "cases/$n", "cases/*[0-9]"},
                                           {"worker", "case_$n", "case_*[0-9]"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char text[512];
        snprintf(text, sizeof text,
                 "set -e; d=%s; mkdir -p cases; mkdir $d ${d}b; echo begun >$d/out; top=$TMPDIR/..\n"
                 "if [ ${id-$QL_ID} = 9 ] && mkdir $top/once 2>&-; then touch $top/down; fi\n"
                 "if [ -e $top/down ]; then echo no licence >&2; exit 1; fi\n"
                 "echo done >$d/out; echo RESULT $n",
                 cases[i][1]);
        write_job(cases[i][0], "sh sim.sh", text);
        assert_contains(
            quadlink_exits(1, "run", "job/job.yaml", "--out", "job/out", "--set", "fitness.patience=200ms")
                ->err,
            "no licence");
        shell("rm down");
        quadlink("resume", "job/out", "--set", "fitness.patience=1m");
        assert_int_equal(count_rows(read_evaluations("job/out"), "status", "ok"), 16);
        snprintf(text, sizeof text,
                 "cd job && [ $(for d in %s; do cat $d/out; done | grep -cx done) = 16 ] && "
                 "grep -rqx begun $(find . -name '*.~1~') && cd .. && rm -r job once",
                 cases[i][2]);
        shell(text);
    }
}

static void a_folder_that_a_failure_leaves_fails_no_other_candidate(void **state) {
    (void)state;
    write_job("command", "sh sim.sh",
              "set -e; mkdir work; echo $n >work/deck; [ $QL_ID != 2 ]; rm -r work; echo RESULT $n");
    quadlink("run", "job/job.yaml", "--out", "out");
    assert_int_equal(count_rows(read_evaluations("out"), "status", "ok"), 15);
    shell("! grep exists out/failures/2.log");
}

static void a_folder_made_through_a_link_is_no_obstacle_but_one_of_the_users_is(void **state) {
    (void)state;
    write_job("command", "sh sim.sh", "set -e; mkdir runs/r$QL_ID; echo RESULT $n");
    shell("mkdir -p job/runs/old && cd job/runs/old && seq 2100 | xargs touch");
    shell("[ $(stat -c %W job) != 0 ] || touch ageless");
    if (file_exists("ageless"))
        skip();
    quadlink("check", "job/job.yaml");
    shell("rm -r job/runs && mkdir -p job/runs/r0 && touch job/runs/r0/thesis");
    assert_contains(quadlink_exits(1, "check", "job/job.yaml")->err, "exists");
    shell("[ $(ls job/runs) = r0 ] && [ -e job/runs/r0/thesis ]");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        program_test(every_row_is_right_wherever_the_deck_lies),
        program_test(workers_and_libraries_have_their_own_decks_too),
        program_test(a_program_loses_none_of_what_it_writes),
        program_test(tidying_the_private_folders_removes_nothing_of_the_users),
        program_test(a_crowded_folder_still_gives_every_file),
        program_test(a_changed_input_is_refused_on_resume_and_nothing_else_is),
        program_test(an_edit_during_the_run_ends_it_with_no_wrong_row),
        program_test(a_path_from_the_home_folder_leads_into_the_mirror),
        program_test(a_named_file_in_a_linked_folder_is_watched),
        program_test(a_script_stays_watched_though_the_command_changes_its_mode),
        program_test(a_workers_log_has_every_recorded_evaluation_after_a_kill),
        program_test(a_script_that_takes_locks_has_its_own_deck_and_a_common_counter),
        program_test(a_lock_in_a_mirror_is_the_real_one),
        program_test(evaluations_that_write_to_a_fixed_path_take_turns),
        program_test(only_a_fixed_path_that_may_be_overwritten_costs_parallelism),
        program_test(evaluations_share_the_folder_if_they_ask_to),
        program_test(a_misspelt_variable_is_refused_before_anything_runs),
        program_test(a_variable_that_may_be_meant_is_not_refused),
        program_test(a_program_that_makes_a_folder_outlasts_an_outage),
        program_test(a_folder_that_a_failure_leaves_fails_no_other_candidate),
        program_test(a_folder_made_through_a_link_is_no_obstacle_but_one_of_the_users_is),
    };
    return cmocka_run_group_tests(tests, adopt_orphans, NULL);
}
