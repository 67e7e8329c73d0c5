/* How long training goes on when the job does not say. */
#include "training/training.h"

#include <inttypes.h>
#include <math.h>

enum {
    TRUTH_TABLE_GENERATIONS = 1000,
    TABLE_GENERATIONS = 30,
    VALIDATED_GENERATIONS = 120,
    /* A network with few rows for each weight has fitted them at once, and any later gain is mostly luck. */
    STALL_PER_ROW_PER_WEIGHT = 4,
    LEAST_STALL = 2,
    MOST_STALL = 30,
    LEAST_MEMETIC_GENERATIONS = 3,
    TRUTH_TABLE_EVALUATIONS = 200000,
    TABLE_EVALUATIONS = 100000,
    LEAST_GENERATIONS = 20
};

/* Multiply-adds: under a minute of one core. */
#define MOST_WORK 1e12

int64_t ql_affordable(int64_t wanted, double work_each, int64_t least) {
    return (int64_t)fmax((double)least, fmin((double)wanted, MOST_WORK / work_each));
}

ql_status ql_training_default_stop(const ql_method *method, ql_yaml *stop) {
    const ql_training *training = ql_training_of(method->problem);
    bool truth_table = training->dataset->truth_table;
    double rows = (double)training->dataset->train.rows, weights = (double)training->weight_count;
    if (truth_table)
        QL_TRY(ql_yaml_default(stop, "solved", "true"));
    if (!method->type->improves)
        return ql_yaml_default(stop, "evaluations", "%" PRId64,
                               ql_affordable(truth_table ? TRUTH_TABLE_EVALUATIONS : TABLE_EVALUATIONS,
                                             rows * weights, LEAST_GENERATIONS * method->population));

    double rows_stepped = (double)training->setup->steps * (truth_table ? rows : QL_BLOCK_ROWS);
    double generation_work = (double)method->population * (QL_GRADIENT_COST * rows_stepped + rows) * weights;
    int64_t wanted = truth_table ? TRUTH_TABLE_GENERATIONS : TABLE_GENERATIONS;
    if (ql_training_validates_classes(training)) {
        wanted = VALIDATED_GENERATIONS;
        QL_TRY(ql_yaml_default(
            stop, "stall", "%" PRId64,
            (int64_t)fmax(LEAST_STALL, fmin(STALL_PER_ROW_PER_WEIGHT * rows / weights, MOST_STALL))));
    }
    return ql_yaml_default(stop, "generations", "%" PRId64,
                           ql_affordable(wanted, generation_work, LEAST_MEMETIC_GENERATIONS));
}
