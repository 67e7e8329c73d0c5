/* Training on rows that are in memory. */
#include "support/testing.h"

#include <quadlink/job.h>

#include <math.h>

static const char *const roofs[] = {"tin", "slate"};
/* y = 3 x, and 10 more for slate */
static const double values[] = {1, 0, 3, 2, 1, 16, -999, 0, -2997, 4, 1, 22, 5, 0, NAN, 6, 0, 18};

static ql_status train(const ql_model_column *columns, const char *yaml, double *answer) {
    ql_model_data data = {
        .columns = columns, .input_count = 2, .output_count = 1, .rows = 6, .values = values};
    ql_job *job = NULL;
    ql_result *result = NULL;
    ql_model *model = NULL;
    assert_ok(ql_job_parse("job", yaml, &job));
    assert_ok(ql_job_set_data(job, &data));
    ql_status status = ql_job_run(job, &(ql_job_settings){.folder = "run"}, &result);
    if (status == QL_OK) {
        assert_int_equal(ql_result_number(result, "data.train_rows"), 5);
        assert_ok(ql_model_parse("result", ql_result_model(result), &model));
        assert_ok(ql_model_predict_cells(model, (const char *[]){"100", "slate"}, 1, answer, NULL));
    }
    ql_model_free(model);
    ql_result_free(result);
    ql_job_free(job);
    return status;
}

static void rows_in_memory_are_learnt_or_refused(void **state) {
    (void)state;
    const char *linear = "network: {hidden: []}";
    ql_model_column columns[] = {{.name = "id"},
                                 {.name = "roof", .kind = QL_MODEL_LABELS, .label_count = 1, .labels = roofs},
                                 {.name = "y"}};
    double answer = 0;
    assert_fails(train(columns, linear, &answer), QL_INVALID, "row 2: 1 in column \"roof\" is not the place");
    columns[1].label_count = 2;
    assert_fails(train(columns, "network: {target: y}", &answer), QL_INVALID, "is for a table in a file");
    columns[2].name = "id";
    assert_fails(train(columns, linear, &answer), QL_INVALID, "column 3 repeats the name \"id\"");
    columns[2].name = "";
    assert_fails(train(columns, linear, &answer), QL_INVALID, "every column has a name, or none");
    columns[2].name = "y";
    assert_ok(train(columns, linear, &answer));
    assert_true(fabs(answer - 310) < 1e-9);
}

int main(void) {
    const struct CMUnitTest tests[] = {scratch_test(rows_in_memory_are_learnt_or_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
