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
    return keys->test ? read_test(keys->test, request) : QL_OK;
}

static ql_status fill(const ql_request *request, ql_dataset *dataset) {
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
    ql_request request = {.keys = keys, .seed = seed};
    QL_TRY(read_request(keys, &request));
    ql_dataset *loaded = calloc(1, sizeof *loaded);
    if (loaded)
        loaded->source = calloc(1, sizeof *loaded->source);
    return ql_dataset_deliver(loaded && loaded->source ? fill(&request, loaded) : ql_out_of_memory(), loaded,
                              dataset);
}
