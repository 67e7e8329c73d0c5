#include "command.h"
#include "layout_flags.h"
#include "placement.h"
#include "show/terminal.h"

#include <quadlink/internal/model.h>
#include <quadlink/runtime.h>

static const struct poptOption flags[] = {
    QL_OPTION("keep", QL_FLAG_KEEP, "A,B", "columns to copy before the prediction, such as an id"),
    QL_OPTION("threads", QL_FLAG_THREADS, "N", "threads (default: the cores this program may use)"),
    QL_LAYOUT_FLAG_GROUP,
    POPT_TABLEEND,
};

/* The list may be given in parts: --keep a --keep b. */
static ql_status read_keep(const ql_arguments *arguments, ql_writer *keep) {
    for (size_t i = 0; i < arguments->flag_count; i++)
        if (arguments->flags[i].flag == QL_FLAG_KEEP)
            ql_put_format(keep, "%s%s", keep->size ? "," : "", arguments->flags[i].value);
    return ql_writer_status(keep);
}

typedef struct {
    const char *path;
    ql_table_keys keys;
    ql_model *model;
    ql_writer keep, csv, notes;
    int exit_status;
} request;

/* A failure is reported from here, since its text belongs to this process. */
static void answer(void *a_request) {
    request *asked = a_request;
    const char *keep = asked->keep.size ? ql_writer_text(&asked->keep) : NULL;
    ql_status status =
        ql_model_predict(asked->model, asked->path, &asked->keys, keep, &asked->csv, &asked->notes);
    if (status == QL_OK) {
        ql_print_bytes(stderr, asked->notes.data, asked->notes.size);
        ql_print_data(asked->csv.data, asked->csv.size);
    }
    asked->exit_status = ql_exit_status(status);
}

static int predict(const ql_arguments *arguments) {
    ql_yaml *map = NULL;
    request asked = {.path = arguments->operands[1]};
    ql_settings settings = {0};
    ql_status status = ql_read_threads(arguments, &settings.threads);
    if (status == QL_OK)
        status = ql_read_layout_flags(arguments, &map, &asked.keys);
    if (status == QL_OK)
        status = read_keep(arguments, &asked.keep);
    if (status == QL_OK)
        status = ql_refuse_folder(arguments, "name the model.json that training left in its run folder");
    if (status == QL_OK)
        status = ql_model_load(arguments->operands[0], &asked.model);
    if (status == QL_OK)
        status = ql_run(answer, &asked, &settings);
    ql_writer_free(&asked.keep);
    ql_writer_free(&asked.csv);
    ql_writer_free(&asked.notes);
    ql_model_free(asked.model);
    ql_yaml_free(map);
    return status == QL_OK ? asked.exit_status : ql_exit_status(status);
}

const ql_command ql_command_predict = {
    .name = "predict",
    .operands = {"MODEL.json", "DATA"},
    .summary = "apply a trained network to a table",
    .details = "Prints CSV on stdout: a header, then one row for each row of DATA, with the\n"
               "prediction after any columns that are kept. With - as DATA, the table is read from\n"
               "standard input.\n\n"
               "    quadlink predict runs/flowers-1/model.json new-flowers.csv > answers.csv\n",
    .flags = flags,
    .run = predict,
};
