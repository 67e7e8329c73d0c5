/* Loads a table as `train` does, on one thread, and prints the seconds that it took.
 *
 *     bench_loading TABLE "target: 8" [DUMP]    DUMP gets the standardised inputs, as floats */
#include "../rounds.h"

#include <quadlink/internal/dataset.h>
#include <quadlink/runtime.h>
#include <stdio.h>

static void dump_inputs(const ql_dataset *dataset, const char *path) {
    FILE *file = fopen(path, "wb");
    size_t count = dataset->train.rows * dataset->input_count;
    require(file && fwrite(dataset->train.inputs, sizeof(float), count, file) == count && fclose(file) == 0,
            "cannot write the inputs");
}

int main(int argc, char **argv) {
    static const ql_setting settings[] = {QL_DATASET_SETTINGS(0), {0}};
    require(argc == 3 || argc == 4, "give a table and its target");
    ql_yaml *map = NULL;
    ql_dataset_keys keys = {0};
    ql_dataset *dataset = NULL;
    bool ready = ql_yaml_parse("the target", argv[2], strlen(argv[2]), &map) == QL_OK &&
                 ql_yaml_put_text(map, "data", argv[1]) == QL_OK &&
                 ql_settings_read(settings, map, &keys) == QL_OK;
    ql_time start = ql_now();
    ready = ready && ql_dataset_load(&keys, 1, &dataset) == QL_OK;
    require(ready, ql_error_text());
    printf("%.9f\n", (double)(ql_now() - start) / QL_SECOND);
    if (argc == 4)
        dump_inputs(dataset, argv[3]);
    ql_dataset_free(dataset);
    ql_yaml_free(map);
    return 0;
}
