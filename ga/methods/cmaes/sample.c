#include "methods/cmaes/sample.h"

#include "algebra/matrix.h"
#include "methods/cmaes/fold.h"

/* With a root, one piece is the whole vector. */
enum { PIECE = QL_MOST_FULL_DIMENSIONS };

static void start_stream(const ql_method *method, const ql_recipe *recipe, ql_random *random) {
    ql_random_start(random, (uint64_t)method->seed, recipe->island, recipe->id, QL_RANDOM_MAKE);
}

/* Draws the axes from `first` on, as far as one piece goes, and gives their count. */
static size_t draw_piece(const ql_recipe *recipe, size_t n, size_t first, ql_random *random, float *normals,
                         double *point) {
    size_t count = n - first < PIECE ? n - first : PIECE;
    const double *mean = (const double *)recipe->inputs[0]->data + first, *deviation = mean + n;
    const double *root = recipe->input_count > 1 ? (const double *)recipe->inputs[1]->data : NULL;
    ql_random_fill_normal(random, normals, count, recipe->variant == QL_CMAES_MEAN ? 0 : 1);
    for (size_t i = 0; i < count; i++)
        point[i] = root ? 0 : normals[i];
    for (size_t row = 0; root && row < count; row++)
        ql_add_scaled(point, normals[row], root + row * count, count);
    for (size_t i = 0; i < count; i++)
        point[i] = mean[i] + deviation[i] * point[i];
    return count;
}

void ql_cmaes_make(const ql_method *method, const ql_recipe *recipe, void *genome) {
    const ql_space *space = method->problem->space;
    ql_random random;
    start_stream(method, recipe, &random);
    if (recipe->input_count == 0) {
        ql_space_draw(space, &random, genome);
        return;
    }
    size_t n = ((const ql_cmaes_keys *)method->settings)->dimension;
    float normals[PIECE];
    double point[PIECE];
    ql_vector_prepare(space, genome);
    for (ql_axis axis = ql_first_axis(space); axis.parameter;) {
        size_t count = draw_piece(recipe, n, axis.index, &random, normals, point);
        for (size_t i = 0; i < count; i++, ql_next_axis(&axis))
            ql_axis_set(&axis, genome, ql_fold(&axis, point[i]));
    }
}

bool ql_cmaes_can_make(const ql_method *method, const ql_recipe *recipe) {
    size_t n = ((const ql_cmaes_keys *)method->settings)->dimension;
    return recipe->inputs[0]->size >= 2 * n * sizeof(double) &&
           (recipe->input_count == 1 || recipe->inputs[1]->size >= n * n * sizeof(double));
}

double ql_cmaes_draw_again(const ql_method *method, const ql_recipe *recipe, float *normals) {
    size_t n = ((const ql_cmaes_keys *)method->settings)->dimension;
    const double *mean = (const double *)recipe->inputs[0]->data;
    double point[PIECE], overshoot = 0;
    ql_random random;
    start_stream(method, recipe, &random);
    for (ql_axis axis = ql_first_axis(method->problem->space); axis.parameter;) {
        size_t count = draw_piece(recipe, n, axis.index, &random, normals + axis.index, point);
        for (size_t i = 0; i < count; i++, ql_next_axis(&axis))
            overshoot += ql_overshoot(&axis, mean[axis.index], point[i]);
    }
    return overshoot;
}
