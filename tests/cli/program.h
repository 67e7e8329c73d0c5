/* Running the real quadlink program as a user would, and looking at what it leaves behind. */
#ifndef TESTS_CLI_PROGRAM_H
#define TESTS_CLI_PROGRAM_H

#include "support/testing.h"

#include <jansson.h>
#include <stdbool.h>
#include <sys/types.h>

/* A list of texts that ends with NULL. */
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define EXAMPLE(name) (SOURCE_FOLDER "/examples/" name)

/* Zero means the default, in every field. */
typedef struct {
    const char *const *wrapper;     /* a command to run the program under, such as WORDS("nice") */
    const char *const *environment; /* NAME=VALUE, added to the test's own */
    const char *input;              /* the file for stdin; the default is /dev/null */
    const char *output;             /* the file for stdout, in place of `out` */
    bool closed_output;
    int terminal_columns; /* stdout and stderr are one terminal this wide, and all of it lands in `err` */
    size_t file_size_limit;
} launch_options;

/* It and its texts last until the test program ends, and the process cannot outlive that. */
typedef struct program {
    pid_t pid;
    int status;      /* once it has ended: its exit status, or minus the signal that killed it */
    char *out, *err; /* `err` grows as it is read; `out` is filled at the end */

    /* The helper's own. */
    size_t err_size, err_awaited;
    int out_descriptor, err_descriptor;
    struct program *older;
} program;

/* Starts it in the background. `options` may be NULL. */
program *start_quadlink(const char *const *arguments, const launch_options *options);
/* Waits until stderr holds `text`, beyond what earlier waits matched. Fails if the program ends first. */
void await_text(program *running, const char *text);
/* Waits until a run with --listen has printed its address, and gives that. It lasts until the next call. */
const char *await_address(program *root);
void send_signal(const program *running, int number);
/* Waits for the end, and fails, showing stderr, unless `status` is as expected. */
program *finish(program *running, int status);

/* Both in one: quadlink_exits(2, "run", "bad.yaml")->err */
#define quadlink_exits(status, ...) finish(start_quadlink(WORDS(__VA_ARGS__), NULL), (status))
#define quadlink(...) quadlink_exits(0, __VA_ARGS__)

bool file_exists(const char *path);
/* The caller frees these. */
char *read_run_file(const char *folder, const char *name);
json_t *read_result(const char *folder);

/* A member of a folder's result.json, by a path such as "nodes.0.evaluations". A flag is 0 or 1. Fails if it
 * is absent. */
double result_number(const char *folder, const char *path);
void assert_result_text(const char *folder, const char *path, const char *expected);

/* In place, from the text of a table. */
void drop_last_column(char *table);

/* The same best, counts of generations and evaluations, model.json and front.csv, and the same history.csv
 * apart from its seconds. If `other` was stored without ids, they are left out.
 * `difference` gives the name of the first thing that is not, or NULL. */
const char *result_difference(const char *folder, const char *other);
void assert_same_result(const char *folder, const char *other);

#endif
