/* Jobs whose fitness is a program, and what they leave. */
#ifndef TESTS_CLI_EVALUATIONS_H
#define TESTS_CLI_EVALUATIONS_H

#include "family.h"

#define ONE_INTEGER "parameters: {n: {integer: [0, 99]}}\n"
/* For a shell worker: takes the next candidate, and sets $id and $n. */
#define NEXT_CANDIDATE "read -r line && id=${line#*: } && id=${id%%,*} && n=${line##*: } && n=${n%%\\}*}"

/* A scratch test whose private folders go to ./tmp. It fails if one of those, or any process, is left. The
 * group must adopt_orphans. */
int begin_program_test(void **state);
int end_program_test(void **state);
#define program_test(test) cmocka_unit_test_setup_teardown(test, begin_program_test, end_program_test)

/* Writes job.yaml, with seed 1 unless `more` has a search section, and fit.sh, which is its `kind` of
 * fitness. `keys` are further keys of the fitness, each after a comma, and `more` has the parameters and the
 * rest. */
void write_program_job(const char *kind, const char *script, const char *keys, const char *more);
/* Runs job.yaml into the folder "out". */
#define run_job(status, ...) quadlink_exits(status, "run", "job.yaml", "--out", "out", __VA_ARGS__)

/* Runs a shell command, which must succeed. */
void shell(const char *command);

/* The rows of evaluations.csv, as objects of texts. They last until the next call. */
json_t *read_evaluations(const char *folder);
const char *cell_text(const json_t *row, const char *column);
double cell_number(const json_t *row, const char *column);
size_t count_rows(const json_t *rows, const char *column, const char *text);
void assert_file_contains(const char *path, const char *part);

/* The runs of the program since the last resume that were no evaluation. */
double extra_runs(const char *folder);

/* Makes the pipe "news", to which a program writes lines with `echo ... >"$NEWS"`. */
void open_news(void);
/* The number on its next line; without `wait`, -1 if there is none. */
long next_news(bool wait);

#endif
