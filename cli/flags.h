/* A command's flags and operands. */
#ifndef CLI_FLAGS_H
#define CLI_FLAGS_H

#include <quadlink/internal/error.h>

#include <popt.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    QL_FLAG_HELP = 1, /* popt reports only flags whose value is positive */
    QL_FLAG_SET,
    QL_FLAG_SEED,
    QL_FLAG_PARALLEL,
    QL_FLAG_OUT,
    QL_FLAG_RESUME,
    QL_FLAG_ACCEPT_CHANGES,
    QL_FLAG_RETRY_FAILED,
    QL_FLAG_CHECKPOINT_EVERY,
    QL_FLAG_JSON,
    QL_FLAG_QUIET,
    QL_FLAG_TOPOLOGY,
    QL_FLAG_THREADS,
    QL_FLAG_HOSTS,
    QL_FLAG_SSH,
    QL_FLAG_LISTEN,
    QL_FLAG_KEY,
    QL_FLAG_SUBMIT,
    QL_FLAG_SUBMIT_LIMIT,
    QL_FLAG_MACHINE,
    QL_FLAG_TIME,
    QL_FLAG_NODES,
    QL_FLAG_VARY,
    QL_FLAG_SHAPE,
    QL_FLAG_GENERATIONS,
    QL_FLAG_REPEATS,
    QL_FLAG_WAIT,
    QL_FLAG_TARGET,
    QL_FLAG_INPUTS,
    QL_FLAG_IGNORE,
    QL_FLAG_TEST,
    QL_FLAG_TASK,
    QL_FLAG_HIDDEN,
    QL_FLAG_METHOD,
    QL_FLAG_SPLIT,
    QL_FLAG_FOLDS,
    QL_FLAG_CATEGORICAL,
    QL_FLAG_NUMERIC,
    QL_FLAG_MISSING,
    QL_FLAG_DATES,
    QL_FLAG_KEEP,
    QL_FLAG_HEADER,
    QL_FLAG_SEPARATOR,
    QL_FLAG_DECIMAL,
    QL_FLAG_CHARSET,
    QL_FLAG_SKIP,
    QL_FLAG_MINIMUM,
    QL_FLAG_CORES,
    QL_FLAG_GPUS,
    QL_FLAG_DOT,
    QL_FLAG_ONNX,
    QL_FLAG_WATCH
} ql_flag;

/* Entries of a popt table. */
#define QL_SWITCH(name, flag, help)                                                                          \
    { (name), '\0', POPT_ARG_NONE, NULL, (flag), (help), NULL }
#define QL_OPTION(name, flag, value_name, help)                                                              \
    { (name), '\0', POPT_ARG_STRING, NULL, (flag), (help), (value_name) }
#define QL_FLAG_GROUP(table, title)                                                                          \
    { NULL, '\0', POPT_ARG_INCLUDE_TABLE, (void *)(table), 0, (title), NULL }

enum { QL_OPERAND_LIMIT = 2 };

typedef struct {
    ql_flag flag;
    char *value; /* NULL for a switch */
} ql_given_flag;

typedef struct ql_command ql_command;

typedef struct {
    const ql_command *command;
    char **operands;
    size_t operand_count;
    const char *const *program; /* the words after the flags, in argv, if the command takes a program */
    ql_given_flag *flags;       /* in the order typed */
    size_t flag_count;
} ql_arguments;

/* argv[0] is the command's name. With --help, nothing else is required. Clear the arguments either way. */
ql_status ql_arguments_parse(const ql_command *command, int argc, const char **argv, ql_arguments *arguments);
void ql_arguments_clear(ql_arguments *arguments);

/* The value that the flag was given last: "" for a switch, and NULL if it was not given. */
const char *ql_flag_value(const ql_arguments *arguments, ql_flag flag);

/* A whole number from 1 to `most`. Here and below, `name` is the flag's, for errors. */
ql_status ql_parse_count(const char *text, const char *name, int most, int *count);
/* These two leave the value alone unless the flag was given. */
ql_status ql_read_count(const ql_arguments *arguments, ql_flag flag, const char *name, int most, int *count);
ql_status ql_read_duration(const ql_arguments *arguments, ql_flag flag, const char *name,
                           int64_t *duration_ns);

/* Refuses a folder as the first operand. A run folder is what one most often has in hand, so `advice` says
 * what to type for one. */
ql_status ql_refuse_folder(const ql_arguments *arguments, const char *advice);

/* Takes `--set KEY=VALUE` apart. */
typedef struct {
    char *origin;      /* "--set KEY", for errors; the caller frees it */
    const char *key;   /* lies in `origin` */
    const char *value; /* lies in the flag's text */
} ql_assignment;

ql_status ql_assignment_parse(const char *text, ql_assignment *assignment);

ql_status ql_command_help(const ql_command *command);

#endif
