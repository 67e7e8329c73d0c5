/* `train` writes a network's job from its flags, and runs it as `run` would. */
#include "layout_flags.h"
#include "running.h"

#include <quadlink/internal/codec.h>

#include <stdlib.h>

static const struct poptOption flags[] = {
    QL_OPTION("target", QL_FLAG_TARGET, "COLUMN",
              "the column to predict: a name, a number from 1, or a list"),
    QL_OPTION("inputs", QL_FLAG_INPUTS, "A,B", "the columns to learn from (default: all the others)"),
    QL_OPTION("ignore", QL_FLAG_IGNORE, "A,B", "columns to leave out"),
    QL_OPTION(
        "test", QL_FLAG_TEST, "DATA|FRACTION",
        "a table to test on, or the fraction of rows to hold out (default: 0.2, or none with --hidden 0)"),
    QL_OPTION("split", QL_FLAG_SPLIT, "random|last", "which rows are held out (default: random)"),
    QL_OPTION("folds", QL_FLAG_FOLDS, "K", "cross-validate in K folds, in place of --test"),
    QL_OPTION("categorical", QL_FLAG_CATEGORICAL, "A,B",
              "columns that hold labels, though they look like numbers"),
    QL_OPTION("numeric", QL_FLAG_NUMERIC, "A,B",
              "columns whose numbers are all true values, and no index or codes"),
    QL_OPTION("missing", QL_FLAG_MISSING, "A,B", "further words for a missing value, such as -999"),
    QL_OPTION("task", QL_FLAG_TASK, "TASK", "classify, regress or auto (the default)"),
    QL_OPTION("hidden", QL_FLAG_HIDDEN, "32,16|0",
              "the units of each hidden layer; 0 is a linear model (default: 128,64 for most tables)"),
    QL_OPTION("method", QL_FLAG_METHOD, "NAME",
              "adam (the default for a table), exact (for linear regression), memetic (for all else), ga, "
              "cmaes, de, or for big "
              "tables gd, sgd or hogwild"),
    QL_LAYOUT_FLAG_GROUP,
    QL_FLAG_GROUP(ql_running_flags, "Running:"),
    POPT_TABLEEND,
};

typedef struct {
    const char *name, *key;
    ql_flag flag;
    bool list;
} keyed_flag;

static const keyed_flag keyed_flags[] = {
    {"--target", "network.target", QL_FLAG_TARGET, true},
    {"--inputs", "network.inputs", QL_FLAG_INPUTS, true},
    {"--ignore", "network.ignore", QL_FLAG_IGNORE, true},
    {"--test", "network.test", QL_FLAG_TEST, false},
    {"--split", "network.split", QL_FLAG_SPLIT, false},
    {"--folds", "network.folds", QL_FLAG_FOLDS, false},
    {"--categorical", "network.categorical", QL_FLAG_CATEGORICAL, true},
    {"--numeric", "network.numeric", QL_FLAG_NUMERIC, true},
    {"--missing", "network.missing", QL_FLAG_MISSING, true},
    {"--header", "network.header", QL_FLAG_HEADER, false},
    {"--separator", "network.separator", QL_FLAG_SEPARATOR, false},
    {"--decimal", "network.decimal", QL_FLAG_DECIMAL, false},
    {"--dates", "network.dates", QL_FLAG_DATES, false},
    {"--charset", "network.charset", QL_FLAG_CHARSET, false},
    {"--skip", "network.skip", QL_FLAG_SKIP, false},
    {"--task", "network.task", QL_FLAG_TASK, false},
    {"--hidden", "network.hidden", QL_FLAG_HIDDEN, true},
    {"--method", "search.method", QL_FLAG_METHOD, false},
};

static char *trim(char *text) {
    text += strspn(text, " ");
    for (size_t length = strlen(text); length > 0 && text[length - 1] == ' '; length--)
        text[length - 1] = '\0';
    return text;
}

/* Splits the text at its commas, in place. */
static ql_status set_items(ql_job *job, const keyed_flag *keyed, char *text) {
    const char **items = calloc(strlen(text) + 1, sizeof *items);
    if (!items)
        return ql_out_of_memory();
    size_t count = 0;
    for (char *item; (item = strsep(&text, ","));)
        items[count++] = trim(item);
    if (keyed->flag == QL_FLAG_HIDDEN && count == 1 && strcmp(items[0], "0") == 0)
        count = 0;
    ql_status status = ql_job_set_list(job, keyed->key, items, count, keyed->name);
    free(items);
    return status;
}

/* A list of columns may be given in parts: --ignore a --ignore b. */
static ql_status set_list(ql_job *job, const keyed_flag *keyed, const ql_arguments *arguments) {
    ql_writer joined = {0};
    for (size_t i = 0; i < arguments->flag_count; i++) {
        const ql_given_flag *given = &arguments->flags[i];
        if (given->flag != keyed->flag)
            continue;
        if (keyed->flag == QL_FLAG_HIDDEN)
            joined.size = 0;
        ql_put_raw(&joined, given->value, strlen(given->value));
        ql_put_u8(&joined, ',');
    }
    if (joined.size == 0)
        return ql_writer_status(&joined);
    joined.size--; /* the last comma */
    char *text;
    QL_TRY(ql_writer_take_text(&joined, &text));
    ql_status status = set_items(job, keyed, text);
    free(text);
    return status;
}

/* Hidden layers can learn a table by heart, so only rows that they never saw tell how good they are. A truth
 * table, which has no target, is meant to be learnt whole. */
static ql_status hold_out_by_default(ql_job *job) {
    const char *hidden = ql_job_get(job, "network.hidden");
    bool linear = hidden && (strcmp(hidden, "0") == 0 || (!*hidden && !ql_job_get(job, "network.hidden.0")));
    if (linear || !ql_job_get(job, "network.target") || ql_job_get(job, "network.test") ||
        ql_job_get(job, "network.folds"))
        return QL_OK;
    return ql_job_set(job, "network.test", "0.2", "the default --test 0.2");
}

static ql_status write_job(ql_job *job, const ql_arguments *arguments) {
    QL_TRY(ql_job_set_text(job, "network.data", arguments->operands[0], "train"));
    for (size_t i = 0; i < sizeof keyed_flags / sizeof *keyed_flags; i++) {
        const keyed_flag *keyed = &keyed_flags[i];
        const char *value = ql_flag_value(arguments, keyed->flag);
        if (value)
            QL_TRY(keyed->list ? set_list(job, keyed, arguments)
                               : ql_job_set_text(job, keyed->key, value, keyed->name));
    }
    QL_TRY(ql_apply_overrides(job, arguments));
    return hold_out_by_default(job);
}

static int train(const ql_arguments *arguments) {
    const char *data = arguments->operands[0];
    ql_job *job = NULL;
    ql_status status = ql_job_parse(data, "", &job);
    if (status == QL_OK)
        status = write_job(job, arguments);
    int exit_status = status == QL_OK ? ql_run_for_user(job, arguments, data) : ql_exit_status(status);
    ql_job_free(job);
    return exit_status;
}

const ql_command ql_command_train = {
    .name = "train",
    .operands = {"DATA"},
    .runs_job = true,
    .summary = "train a network on a table, with no job file",
    .details = "Trains a network to predict a table's --target from its other columns, and saves\n"
               "model.json in a run folder. DATA may also be a truth table, which needs no target:\n"
               "encdec:N, parity:N, count:N or compare:N.\n\n"
               "    quadlink train flowers.csv --target species --ignore id\n",
    .flags = flags,
    .run = train,
};
