/* The exact method. A shard's task reduces its rows to a triangle, and the master reduces those to one. */
#include "dataset/schema.h"
#include "linear/solution.h"
#include "training/fitness.h"

#include <quadlink/internal/exact.h>
#include <quadlink/internal/memory.h>
#include <quadlink/internal/processor.h>

#include <math.h>
#include <stdlib.h>

/* A shard is worth a task if its triangle is much smaller than it is. */
enum { LEAST_SHARD_ROWS = 2048, LEAST_ROWS_PER_COLUMN = 16, MOST_SHARDS = 64 };

/* Spreadsheets write 15 digits. Far from 0 that leaves few for the differences, which are still data. */
#define WRITTEN_GRAIN 1e-14
#define COARSEST_GRAIN 1e-6

typedef struct {
    const ql_trainer *trainer;
    ql_triangle triangle; /* of the shards folded so far */
} least_squares;

static const ql_dataset *dataset_of(const ql_trainer *trainer) {
    return ql_training_dataset(trainer->problem);
}

/* A triangle's: the column of ones, which is not sent, the inputs and the targets. */
static size_t width_of(const ql_dataset *dataset) {
    return 1 + dataset->input_count + dataset->output_count;
}

/* ---- Keys ---- */

bool ql_exact_suits(const ql_problem *problem) {
    const ql_training *training = ql_training_of(problem);
    return training->dataset->output_kind == QL_OUTPUT_VALUES && training->network.layer_count == 1 &&
           training->penalty == 0 && !training->encoding;
}

static ql_status refuse_unsuited(const ql_training *training, const ql_yaml *method) {
    if (training->dataset->output_kind != QL_OUTPUT_VALUES)
        return ql_yaml_fail(
            method,
            "method exact is least squares, which fits numbers, and this job is classification; "
            "use method: memetic or gd%s",
            training->dataset->truth_table
                ? ""
                : ", or set task (--task) to regress if the target's values are quantities");
    if (training->network.layer_count > 1)
        return ql_yaml_fail(method,
                            "method exact solves linear models only, as no formula gives the weights of "
                            "hidden layers; set hidden: [] (--hidden 0), or use method: memetic or sgd");
    if (training->penalty > 0)
        return ql_yaml_fail(method, "method exact is plain least squares, which has no penalty; remove "
                                    "network.penalty, or use method: gd");
    return QL_OK;
}

static ql_status defaults(const ql_problem *problem, ql_yaml *search) {
    size_t least_rows = 0;
    if (problem->type == &ql_training_type) {
        QL_TRY(refuse_unsuited(ql_training_of(problem), ql_yaml_get(search, "method")));
        least_rows = LEAST_ROWS_PER_COLUMN * width_of(ql_training_dataset(problem));
    }
    static const char *const step_keys[] = {"rate", "batch", "momentum", "steps", "validation"};
    for (size_t i = 0; i < sizeof step_keys / sizeof *step_keys; i++)
        if (ql_yaml_get(search, step_keys[i]))
            return ql_yaml_fail(
                ql_yaml_get(search, step_keys[i]),
                "%s is for methods that follow the gradient, and method exact, the default for "
                "linear regression, takes no steps; remove the key, or name another method",
                step_keys[i]);
    return ql_shards_defaults(problem, search, least_rows > LEAST_SHARD_ROWS ? least_rows : LEAST_SHARD_ROWS,
                              MOST_SHARDS);
}

static ql_status configure(ql_trainer *trainer, ql_yaml *search) {
    const ql_training *training = ql_training_of(trainer->problem);
    ((ql_problem *)trainer->problem)->genome_size =
        sizeof(ql_solution) + training->weight_count * sizeof(double);
    QL_TRY(ql_shards_configure(trainer, search, sizeof(int64_t)));
    double size = ql_triangle_size(width_of(training->dataset), training->dataset->train.rows);
    if (ql_memory_check(2 * size, "least squares on this many columns") != QL_OK)
        return ql_yaml_fail(ql_yaml_get(search, "method"), "%s; use method: gd", ql_error_text());
    return QL_OK;
}

static ql_status default_stop(const ql_trainer *trainer, ql_yaml *stop) {
    (void)trainer;
    return ql_yaml_default(stop, "generations", "0");
}

/* ---- On every node ---- */

static ql_status reduce_shard(ql_triangle *triangle, const double *rows, size_t count, ql_writer *output) {
    size_t sent = triangle->width - 1;
    for (size_t i = 0; i < count; i++) {
        double *row;
        QL_TRY(ql_triangle_add_row(triangle, &row));
        row[0] = 1;
        memcpy(row + 1, rows + i * sent, sent * sizeof *row);
    }
    QL_TRY(ql_triangle_reduce(triangle));
    ql_put_raw(output, triangle->cells, triangle->rows * triangle->width * sizeof(double));
    return QL_OK;
}

static ql_status run(const ql_trainer *trainer, void *workspace, const ql_shard_task *task,
                     ql_writer *output) {
    (void)workspace;
    size_t width = width_of(dataset_of(trainer)), rows = ql_shard_rows(trainer, task->shard);
    if (task->rows->size != rows * (width - 1) * sizeof(double))
        return ql_fail(QL_INVALID, "a malformed shard arrived");
    QL_TRY(ql_charge_operations((double)rows * (double)width * (double)(rows < width ? rows : width)));
    ql_triangle triangle;
    ql_status status = ql_triangle_start(&triangle, width, rows);
    if (status == QL_OK)
        status = reduce_shard(&triangle, (const double *)task->rows->data, rows, output);
    ql_triangle_free(&triangle);
    return status;
}

/* ---- On the master ---- */

static ql_status cut(const ql_trainer *trainer, size_t shard, ql_blob **rows) {
    const ql_dataset *dataset = dataset_of(trainer);
    size_t first = ql_shard_start(trainer, shard), count = ql_shard_rows(trainer, shard);
    size_t sent = width_of(dataset) - 1;
    if (!(*rows = ql_blob_new(count * sent * sizeof(double))))
        return ql_out_of_memory();
    double *row = (double *)(*rows)->data;
    for (size_t i = 0; i < count; i++, row += sent)
        ql_dataset_exact_row(dataset, first + i, row, row + dataset->input_count);
    return QL_OK;
}

static ql_status brief(void *state, ql_blob **briefing) {
    least_squares *self = state;
    const ql_dataset *dataset = dataset_of(self->trainer);
    ql_triangle_free(&self->triangle);
    QL_TRY(ql_triangle_start(&self->triangle, width_of(dataset), dataset->train.rows));
    return (*briefing = ql_blob_new(0)) ? QL_OK : ql_out_of_memory();
}

static ql_status fold(void *state, size_t shard, ql_reader *output) {
    least_squares *self = state;
    size_t width = self->triangle.width, rows = ql_shard_rows(self->trainer, shard);
    for (size_t i = 0; i < rows && i < width; i++) {
        double *row;
        QL_TRY(ql_triangle_add_row(&self->triangle, &row));
        ql_get_into(output, row, width * sizeof *row);
    }
    return ql_reader_status(output, "a shard's result");
}

/* A category's units add up to 0, unless it had more labels than are kept. */
static bool has_every_label(const ql_schema_field *field, size_t rows) {
    double sum = 0;
    for (size_t i = 0; i < field->labels.count; i++)
        sum += field->shares[i];
    return 1 - sum < 0.5 / (double)rows;
}

static void describe_inputs(const ql_dataset *dataset, ql_linear_input *inputs) {
    for (size_t i = 0; i < dataset->schema->input_fields; i++) {
        const ql_schema_field *field = &dataset->schema->fields[i];
        if (field->type == QL_SCHEMA_FIELD_NUMBER)
            inputs->grain = fmin(WRITTEN_GRAIN * fabs(field->mean) / field->scale, COARSEST_GRAIN);
        else if (field->type == QL_SCHEMA_FIELD_CATEGORY)
            inputs->redundant = has_every_label(field, dataset->train.rows);
        inputs += ql_schema_field_units(field);
    }
}

static ql_status solve(least_squares *self, ql_solution *solution) {
    const ql_dataset *dataset = dataset_of(self->trainer);
    QL_TRY(ql_triangle_reduce(&self->triangle));
    ql_linear_input *inputs = calloc(dataset->input_count, sizeof *inputs);
    if (!inputs)
        return ql_out_of_memory();
    describe_inputs(dataset, inputs);
    ql_status status = ql_linear_solve(&self->triangle, inputs, dataset->input_count, solution->weights,
                                       &solution->findings);
    free(inputs);
    return status;
}

static ql_status conclude(void *state, ql_epoch *epoch) {
    least_squares *self = state;
    const ql_training *training = ql_training_of(self->trainer->problem);
    if (!(epoch->genome = ql_blob_new(training->problem.genome_size)))
        return ql_out_of_memory();
    ql_solution *solution = memset(epoch->genome->data, 0, epoch->genome->size);
    QL_TRY(solve(self, solution));
    epoch->loss = ql_training_mean_loss(training, solution->findings.missed, training->dataset->train.rows);
    epoch->final = true;
    return QL_OK;
}

const double *ql_exact_weights(const void *genome) {
    return ((const ql_solution *)genome)->weights;
}

static ql_status create(const ql_trainer *trainer, void **state) {
    least_squares *self = calloc(1, sizeof *self);
    if (!self)
        return ql_out_of_memory();
    self->trainer = trainer;
    *state = self;
    return QL_OK;
}

static void destroy(void *state) {
    least_squares *self = state;
    if (self)
        ql_triangle_free(&self->triangle);
    free(self);
}

/* There is one pass, so nothing is carried from one to the next. */

static void save(const void *state, ql_writer *out) {
    (void)state, (void)out;
}

static ql_status load(void *state, ql_reader *in) {
    (void)state, (void)in;
    return QL_OK;
}

static void outdate(void *state) {
    (void)state;
}

const ql_trainer_type ql_trainer_exact = {.name = "exact",
                                          .default_stop = default_stop,
                                          .cut = cut,
                                          .brief = brief,
                                          .fold = fold,
                                          .conclude = conclude,
                                          .run = run,
                                          .defaults = defaults,
                                          .configure = configure,
                                          .create = create,
                                          .destroy = destroy,
                                          .save = save,
                                          .load = load,
                                          .outdate = outdate};
