#include "methods/auto/box.h"

/* Two values have no order that a model could use. */
static bool is_choice(const ql_parameter *parameter) {
    return parameter->kind->has_positions ? parameter->whole && parameter->high - parameter->low == 1
                                          : parameter->kind->number == ql_double_gene;
}

static bool varies(const ql_parameter *parameter) {
    return parameter->low < parameter->high && (is_choice(parameter) || parameter->start < parameter->end);
}

size_t ql_box_size(const ql_space *space) {
    size_t size = 0;
    for (const ql_parameter *each = space->parameters; each < space->parameters + space->parameter_count;
         each++) {
        if (!each->kind->has_positions && !is_choice(each))
            return SIZE_MAX;
        size += varies(each) ? each->count : 0;
    }
    return size;
}

/* What is added to a size before its logarithm is taken, or 0 for any other parameter. */
static double offset_of(const ql_box *box, const ql_parameter *parameter) {
    bool is_size = box->has_sizes && !parameter->whole && !parameter->logarithmic && parameter->start > 0 &&
                   parameter->end > 8 * parameter->start;
    return is_size ? parameter->end / 10 : 0;
}

static double log_width(const ql_parameter *parameter, double offset) {
    return ql_log1p(ql_real_width(parameter) / (parameter->start + offset));
}

static double unit_of(const ql_box *box, const ql_parameter *parameter, double position) {
    double offset = offset_of(box, parameter), above = position - parameter->start;
    return offset > 0 ? ql_log1p(above / (parameter->start + offset)) / log_width(parameter, offset)
                      : above / ql_real_width(parameter);
}

static double position_of(const ql_box *box, const ql_parameter *parameter, double unit) {
    double offset = offset_of(box, parameter);
    return parameter->start +
           (offset > 0 ? (parameter->start + offset) * (ql_exp(unit * log_width(parameter, offset)) - 1)
                       : unit * ql_real_width(parameter));
}

static void add_axes(ql_box *box, bool choices) {
    const ql_space *space = box->space;
    for (const ql_parameter *each = space->parameters; each < space->parameters + space->parameter_count;
         each++)
        for (size_t gene = 0; gene < each->count && varies(each) && is_choice(each) == choices; gene++) {
            box->lower[box->size] =
                choices ? each->low : unit_of(box, each, ql_real_position(each, each->low));
            box->upper[box->size] =
                choices ? each->high : unit_of(box, each, ql_real_position(each, each->high));
            box->axes[box->size++] = (ql_axis){.parameter = each, .gene = gene};
        }
}

ql_status ql_box_start(ql_box *box, const ql_space *space, bool has_sizes, ql_pool *pool) {
    size_t size = ql_box_size(space);
    *box = (ql_box){.space = space,
                    .has_sizes = has_sizes,
                    .axes = ql_pool_take(pool, size, sizeof(ql_axis)),
                    .lower = ql_pool_doubles(pool, size),
                    .upper = ql_pool_doubles(pool, size),
                    .scratch = ql_blob_new(space->genome_size)};
    if (!box->scratch || pool->failed)
        return ql_out_of_memory();
    add_axes(box, false);
    box->ordered = box->size;
    add_axes(box, true);
    return QL_OK;
}

static double *choice_in(const ql_axis *axis, const void *genome) {
    return (double *)((char *)genome + axis->parameter->offset) + axis->gene;
}

void ql_box_read(const ql_box *box, const void *genome, double *x) {
    for (size_t i = 0; i < box->size; i++) {
        const ql_axis *axis = &box->axes[i];
        x[i] = i < box->ordered ? unit_of(box, axis->parameter, ql_axis_get(axis, genome))
                                : *choice_in(axis, genome);
    }
}

void ql_box_write(const ql_box *box, const double *x, void *genome) {
    const ql_space *space = box->space;
    memset(genome, 0, space->genome_size);
    for (const ql_parameter *each = space->parameters; each < space->parameters + space->parameter_count;
         each++)
        for (ql_axis pin = {.parameter = each}; !varies(each) && !is_choice(each) && pin.gene < each->count;
             pin.gene++)
            ql_axis_set(&pin, genome, each->start);
    for (size_t i = 0; i < box->size; i++) {
        const ql_axis *axis = &box->axes[i];
        const ql_parameter *parameter = axis->parameter;
        if (i >= box->ordered)
            *choice_in(axis, genome) = floor(ql_clamp(x[i], box->lower[i], box->upper[i]) + 0.5);
        else
            ql_axis_set(axis, genome,
                        x[i] >= box->upper[i] ? parameter->end : position_of(box, parameter, x[i]));
    }
    ql_space_settle(space, genome);
}

void ql_box_round(const ql_box *box, double *x) {
    ql_box_write(box, x, box->scratch->data);
    ql_box_read(box, box->scratch->data, x);
}

double ql_box_draw_axis(const ql_box *box, ql_random *random, size_t axis) {
    return axis < box->ordered
               ? ql_random_uniform(random)
               : box->lower[axis] +
                     ql_random_below(random, (uint32_t)(box->upper[axis] - box->lower[axis]) + 1);
}

void ql_box_draw(const ql_box *box, ql_random *random, double *x) {
    for (size_t i = 0; i < box->size; i++)
        x[i] = ql_box_draw_axis(box, random, i);
    ql_box_round(box, x);
}

double ql_box_grain(const ql_box *box, const double *x, size_t axis) {
    const ql_parameter *parameter = box->axes[axis].parameter;
    double width = ql_real_width(parameter);
    return ql_axis_grain(&box->axes[axis], parameter->start + x[axis] * width) / width;
}

bool ql_box_same_choices(const ql_box *box, const double *a, const double *b) {
    for (size_t i = box->ordered; i < box->size; i++)
        if (a[i] != b[i])
            return false;
    return true;
}

double ql_box_square_distance(const ql_box *box, const double *a, const double *b) {
    double sum = 0;
    for (size_t axis = 0; axis < box->size; axis++)
        sum += axis < box->ordered ? (a[axis] - b[axis]) * (a[axis] - b[axis]) : a[axis] != b[axis];
    return sum;
}
