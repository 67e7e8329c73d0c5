/* From a job's keys to a dataset: reads what they ask for, and hands that to the right loader. */
#include "dataset/loading.h"

#include <stdlib.h>

/* "-" is standard input, in whatever folder the job lies. */
static ql_status read_path(ql_yaml *node, const char *key, const char **path) {
    QL_TRY(ql_yaml_text(node, key, path));
    return strcmp(*path, "-") == 0 ? QL_OK : ql_yaml_path(node, key, path);
}

static ql_status read_test(ql_yaml *node, ql_request *request) {
    const char *text;
    QL_TRY(ql_yaml_text(node, "test", &text));
    double fraction;
    bool number = ql_number_parse(text, QL_PLAIN_NOTATION, &fraction);
    if (!number && (!*text || text[strspn(text, "0123456789.,% ")]))
        return read_path(node, "test", &request->test_path);
    if (!number || fraction < 0 || fraction >= 1)
        return ql_yaml_fail(node,
                            "test is \"%s\"; give a file, or a fraction from 0 to below 1, such as 0.25",
                            ql_shown(text));
    request->test_fraction = fraction;
    return QL_OK;
}

static ql_status read_folds(ql_yaml *node, bool refit, ql_request *request) {
    int64_t folds;
    QL_TRY(ql_yaml_integer(node, "folds", 2, QL_MOST_FOLDS, &folds));
    request->folds = (size_t)folds;
    if (request->test_path || request->test_fraction > 0)
        return ql_yaml_fail(node, "folds and test are two ways to score a model; give one of them. "
                                  "`quadlink score` scores the saved model on a further table");
    if (request->split_last)
        return ql_yaml_fail(node,
                            "folds would train on later rows to predict earlier ones, which flatters a "
                            "model of a time series; with \"split: last\", give test a fraction instead");
    return refit
               ? QL_OK
               : ql_yaml_fail(node, "the folds' models are only scored, so the saved one must be trained on "
                                    "all the rows; remove \"refit: false\"");
}

static ql_status read_phases(const ql_dataset_keys *keys, ql_request *request) {
    bool refit = false;
    QL_TRY(keys->refit ? ql_yaml_flag(keys->refit, "refit", &refit) : QL_OK);
    QL_TRY(keys->folds ? read_folds(keys->folds, refit, request) : QL_OK);
    request->phase_count = 1 + (request->folds ? request->folds : refit && request->test_fraction > 0);
    if (keys->phase.index >= request->phase_count)
        return ql_fail(QL_MISUSE, "the training has no phase %zu", keys->phase.index);
    if (keys->phase.index > 0 && keys->phase.index + 1 == request->phase_count) {
        request->folds = 0;
        request->test_fraction = 0;
    }
    return QL_OK;
}

static ql_status read_request(const ql_dataset_keys *keys, ql_request *request) {
    static const char *const tasks[] = {"auto", "classify", "regress", NULL};
    static const char *const splits[] = {"random", "last", NULL};
    if (!keys->data)
        return ql_fail(QL_INVALID,
                       "the network needs data: a table's path, or a truth table such as encdec:8");
    int task = 0, split = 0;
    if (keys->task)
        QL_TRY(ql_yaml_choice(keys->task, "task", tasks, &task));
    if (keys->split)
        QL_TRY(ql_yaml_choice(keys->split, "split", splits, &split));
    int64_t rows = 0;
    if (keys->rows)
        QL_TRY(ql_yaml_integer(keys->rows, "rows", 1, INT32_MAX, &rows));
    request->rows = (size_t)rows;
    request->task = (ql_learning_task)task;
    request->split_last = split == 1;
    QL_TRY(keys->test ? read_test(keys->test, request) : QL_OK);
    return read_phases(keys, request);
}

static ql_status fill(const ql_request *request, ql_dataset *dataset) {
    dataset->phase_count = request->phase_count;
    dataset->folds = request->folds;
    dataset->splits_at_random = !request->test_path && !request->split_last;
    const char *data;
    QL_TRY(ql_yaml_text(request->keys->data, "data", &data));
    if (ql_dataset_is_truth_table(data)) {
        QL_TRY(ql_truth_table_load(request, dataset));
    } else {
        QL_TRY(read_path(request->keys->data, "data", &data));
        if (strcmp(data, "-") == 0 && request->test_path && strcmp(request->test_path, "-") == 0)
            return ql_yaml_fail(
                request->keys->test,
                "standard input holds the data already; save one of the two tables as a file");
        QL_TRY(ql_user_table_load(request, dataset));
    }
    ql_put_u8(&dataset->source->description, '\0');
    return ql_writer_status(&dataset->source->description);
}

ql_status ql_dataset_load(const ql_dataset_keys *keys, uint64_t seed, ql_dataset **dataset) {
    *dataset = NULL;
    ql_dataset_keys own = *keys;
    ql_request request = {.keys = &own, .seed = seed};
    QL_TRY(read_request(keys, &request));
    own.table.kept_text = request.phase_count > 1 ? keys->phase.text : NULL;
    ql_dataset *loaded = calloc(1, sizeof *loaded);
    if (loaded)
        loaded->source = calloc(1, sizeof *loaded->source);
    return ql_dataset_deliver(loaded && loaded->source ? fill(&request, loaded) : ql_out_of_memory(), loaded,
                              dataset);
}
