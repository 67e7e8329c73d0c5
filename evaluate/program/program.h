/* A user's program as fitness. docs/programs.md is its manual. Each file calls only those below it:
 *
 *     command.c, steps.c, worker.c, library.c   the kinds
 *     step_files.c   a trial's folder, on its way from one step to the next
 *     step_results.c running steps, and gathering their results
 *     program.c      what they share: keys, files, and a runner for each node
 *     leave.c        the files of an evaluation that is run again for the user
 *     sources.c      the files that a program is known to depend on
 *     variables.c    the variables that a command reads and does not get
 *     lines.c        an evaluation by a line of JSON, with its kept files
 *     batches.c      evaluations by a library, through shared memory
 *     verdict.c      the cause of a failure, and an evaluation's trace
 *     last_words.c   the lines that say why it failed
 *     surroundings.c what the machine, and not the candidate, did to a program
 *     matches.c      its decks, and what its patterns match; ../deck has their parts
 *     reply.c        the meaning of a RESULT or FAIL line
 *     environment.c  what a program is started with
 *     runner.c       one node's running program, and the pipes to it
 *     folder.c       the job's folder, mirrored for each node and watched for edits
 *     turn.c         one evaluation at a time, where they would disturb each other
 *     sharing.c      what a shell script shares between evaluations
 *     shell_word.c   the words of such a script
 *     output.c       what it prints
 *     progress.c     its PROGRESS lines
 *     answer.c       which line of that is its answer */
#ifndef EVALUATE_PROGRAM_PROGRAM_H
#define EVALUATE_PROGRAM_PROGRAM_H

#include "program/runner.h"

/* clang-format off */
#define QL_PROGRAM_SETTINGS                                                                                  \
    QL_GOAL_SETTINGS(ql_program),                                                                            \
    QL_COST_SETTING,                                                                                         \
    {"files", QL_SETTING_NODE, offsetof(ql_program, keys.files), .form = "a list of paths",                  \
     .help = "files and folders that travel to each host; the program runs in a private copy of them"},      \
    {"folder", QL_SETTING_PATH, offsetof(ql_program, keys.folder), .fallback = "./",                         \
     .help = "where the program runs without `files`, and the top of those that it has"},                    \
    {"in_place", QL_SETTING_FLAG, offsetof(ql_program, keys.in_place),                                       \
     .help = "evaluations [share the job's folder](programs.md#folders-and-files), and not mirrors of it"},  \
    {"cores", QL_SETTING_INTEGER, offsetof(ql_program, keys.cores), 1, 4096, .fallback = "1",                \
     .help = "the cores that one evaluation uses; the default topology has a node for each so many"},        \
    {"gpus", QL_SETTING_INTEGER, offsetof(ql_problem, gpus), 0, 64, .usual = "none",                         \
     .help = "the [GPUs](programs.md#cores-and-gpus) that one evaluation has to itself"},                    \
    {"timeout", QL_SETTING_DURATION, offsetof(ql_program, keys.timeout_ns), 1e6, 365 * 86400e9,              \
     .help = "an evaluation that takes longer is ended, and has failed"},                                    \
    {"retries", QL_SETTING_INTEGER, offsetof(ql_problem, retries), 0, 1000, .fallback = "0",            \
     .help = "further tries of a failed evaluation, with the same id and seed; it counts once"}, \
    {"patience", QL_SETTING_DURATION, offsetof(ql_problem, patience_ns), 1e6, 365 * 86400e9, \
     .usual = "as long as the run has lasted, from 1m to 1h", \
     .help = "how long to wait while the program works nowhere, before the run is saved and ended"}

/* All the keys of a kind that the shell runs. */
#define QL_SHELL_SETTINGS(key, text)                                                                         \
    {key, QL_SETTING_NODE, offsetof(ql_program, keys.shell), .form = "text", .help = (text)},                \
    QL_LINE_SETTINGS

/* Those that follow the first. */
#define QL_LINE_SETTINGS                                                                                     \
    QL_PROGRAM_SETTINGS,                                                                                     \
    {"templates", QL_SETTING_NODE, offsetof(ql_program, keys.templates), .form = "a map",                    \
     .help = "each [input deck](programs.md#templates) to write, with its template; not for a worker"},      \
    {"read", QL_SETTING_NODE, offsetof(ql_program, keys.read), .form = "a map",                              \
     .help = "each result's [pattern](programs.md#reading-results), or `{file, pattern}`; not for a worker"}, \
    {"keep", QL_SETTING_NODE, offsetof(ql_program, keys.keep), .form = "a list of names or patterns",        \
     .help = "files to bring back to `evaluations/ID/` in the run folder"},                                  \
    {"prune", QL_SETTING_FLAG, offsetof(ql_problem, prunes),                                                 \
     .help = "[end poor trials early](programs.md#stopping-poor-trials-early), by their `PROGRESS` lines"},  \
    {"keep_best", QL_SETTING_INTEGER, offsetof(ql_problem, keep_best), 1, 1000000, .usual = "all",           \
     .help = "the kept files of all but [so many of the best](programs.md#keeping-files) are dropped"},      \
    QL_ALWAYS_EXPENSIVE_SETTING

/* The entries of ql_fitness_kind that are the same for every program. */
#define QL_PROGRAM_KIND                                                                                      \
    .type.open = ql_program_open, .type.close = ql_program_close, .type.destroy = ql_program_destroy,        \
    .type.blocks = true, .size = sizeof(ql_program), .runs_users_code = true, .encode = ql_program_encode,   \
    .decode = ql_program_decode, .cores = ql_program_cores, .listen = ql_program_listen,                     \
    .detach = ql_program_detach, .leave_files = ql_program_leave_files,                                      \
    .watch = ql_program_watch, .renew = ql_program_renew
/* clang-format on */

/* ---- program.c; see ql_fitness_kind ---- */

/* For a text that the shell is to run, which messages call `key`. */
ql_status ql_shell_text_read(const ql_yaml *node, const char *key, const char **text);
ql_status ql_program_read(ql_problem *problem, const ql_yaml *fitness, const ql_program_style *style);
ql_status ql_program_gather(ql_problem *problem, const ql_fitness_callback *unused);
void ql_program_encode(const ql_problem *problem, ql_writer *out);
ql_status ql_program_decode(ql_problem *problem, ql_reader *in);
int ql_program_cores(const ql_problem *problem);
void ql_program_describe(const ql_problem *problem, ql_writer *out);
ql_status ql_program_open(const ql_problem *problem, int node, void **workspace);
void ql_program_listen(void *workspace, ql_listener listener);
struct ql_watch *ql_program_watch(const ql_problem *problem);
ql_status ql_program_renew(ql_problem *problem);
void ql_program_detach(ql_problem *problem);
/* In leave.c. */
ql_status ql_program_leave_files(void *workspace, const char *folder);
void ql_program_close(void *workspace);
void ql_program_destroy(ql_problem *problem);

#endif
