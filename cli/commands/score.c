#include "command.h"
#include "layout_flags.h"
#include "show/scores.h"
#include "show/terminal.h"

#include <quadlink/internal/assessment.h>
#include <quadlink/internal/json.h>
#include <quadlink/internal/units.h>

#include <stdlib.h>

static const struct poptOption flags[] = {
    QL_SWITCH("json", QL_FLAG_JSON, "print the scores as JSON on stdout, and nothing else there"),
    QL_LAYOUT_FLAG_GROUP,
    POPT_TABLEEND,
};

static ql_status print_json(const json_t *document) {
    char *text;
    QL_TRY(ql_json_file_text(document, 0, &text));
    ql_print_data(text, strlen(text));
    free(text);
    return QL_OK;
}

static void print_rows(const json_t *data) {
    double untargeted = ql_json_member_number(data, "no_target"),
           unseen = ql_json_member_number(data, "unseen_class");
    printf("Rows:     %s scored, of %s", ql_figure_count(ql_json_member_number(data, "scored")).text,
           ql_figure_count(ql_json_member_number(data, "rows")).text);
    if (untargeted > 0)
        printf("; %s without a target", ql_figure_count(untargeted).text);
    if (unseen > 0)
        printf("; %s of a class that the model never learnt", ql_figure_count(unseen).text);
    putchar('\n');
}

static ql_status score_table(const ql_model *model, const ql_table_keys *keys,
                             const ql_arguments *arguments) {
    json_t *document;
    ql_writer notes = {0};
    ql_status status = ql_assess_table(model, arguments->operands[1], keys, &document, &notes);
    if (notes.size > 0)
        ql_print_bytes(stderr, notes.data, notes.size);
    ql_writer_free(&notes);
    QL_TRY(status);
    if (ql_flag_value(arguments, QL_FLAG_JSON)) {
        status = print_json(document);
    } else {
        print_rows(json_object_get(document, "data"));
        ql_print_scores(document);
    }
    json_decref(document);
    return status;
}

static int score(const ql_arguments *arguments) {
    ql_yaml *map = NULL;
    ql_table_keys keys = {0};
    ql_model *model = NULL;
    ql_status status = ql_read_layout_flags(arguments, &map, &keys);
    if (status == QL_OK)
        status = ql_refuse_folder(arguments, "name the model.json that training left in its run folder");
    if (status == QL_OK)
        status = ql_model_load(arguments->operands[0], &model);
    if (status == QL_OK)
        status = score_table(model, &keys, arguments);
    ql_model_free(model);
    ql_yaml_free(map);
    return ql_exit_status(status);
}

const ql_command ql_command_score = {
    .name = "score",
    .operands = {"MODEL.json", "DATA"},
    .summary = "score a trained network on a table that has its target",
    .details = "Prints the model's accuracy, AUC, recalls and confusion matrix, or its R² and RMSE,\n"
               "beside a baseline's. With - as DATA, the table is read from standard input.\n\n"
               "    quadlink score runs/flowers-1/model.json checked-flowers.csv\n",
    .flags = flags,
    .run = score,
};
