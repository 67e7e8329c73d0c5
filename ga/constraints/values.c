/* What the constraints come to for a candidate. */
#include "constraints/written.h"

typedef struct {
    const ql_problem *problem;
    const void *genome;
    const double *values;
} candidate_view;

static double read_slot(const void *context, size_t slot) {
    const candidate_view *view = context;
    if (slot < ql_first_slot(0))
        return view->values[ql_reported_place(view->problem, slot)];
    const ql_parameter *parameter = &view->problem->space->parameters[slot / QL_MOST_GENES - 1];
    return parameter->kind->number(parameter, (const char *)view->genome + parameter->offset,
                                   slot % QL_MOST_GENES);
}

double ql_side_value(const ql_problem *problem, const ql_side *side, const void *genome,
                     const double *values) {
    return ql_expression_value(side->expression, read_slot, &(candidate_view){problem, genome, values});
}

bool ql_constraint_applies(const ql_problem *problem, const ql_constraint *constraint, const void *genome) {
    for (size_t i = 0; problem->space->conditional_count > 0 && i < constraint->parameters.count; i++)
        if (!ql_space_is_active(problem->space, constraint->parameters.items[i], genome))
            return false;
    return true;
}

double ql_constraint_excess(const ql_problem *problem, const ql_constraint *constraint, const void *genome,
                            const double *values) {
    double left = ql_side_value(problem, &constraint->left, genome, values);
    double right = ql_side_value(problem, &constraint->right, genome, values);
    return constraint->relation == QL_AT_LEAST ? right - left : left - right;
}

/* ---- Known constraints ---- */

double ql_known_breach(const ql_problem *problem, const ql_constraint *constraint, const void *genome) {
    if (!constraint->known || !ql_constraint_applies(problem, constraint, genome))
        return 0;
    double excess = ql_constraint_excess(problem, constraint, genome, NULL);
    excess = (constraint->relation == QL_EQUALS ? fabs(excess) - constraint->tolerance : excess) /
             constraint->scale;
    return !isfinite(excess) ? INFINITY : excess > 0 ? excess : 0;
}

double ql_known_violation(const ql_problem *problem, const void *genome) {
    double sum = 0;
    for (size_t i = 0; i < ql_written_count(problem); i++)
        sum += ql_known_breach(problem, &problem->written->constraints.items[i], genome);
    return sum;
}

bool ql_known_hold(const ql_problem *problem, const void *genome) {
    return !problem->has_known || ql_known_violation(problem, genome) == 0;
}

ql_status ql_known_check(const ql_problem *problem, const void *genome) {
    for (size_t i = 0; i < ql_written_count(problem); i++) {
        const ql_constraint *constraint = &problem->written->constraints.items[i];
        if (ql_known_breach(problem, constraint, genome) > 0)
            return ql_fail(QL_INVALID, "it breaks the constraint %.200s, since %.200s is %.15g",
                           constraint->text, constraint->quantity,
                           ql_side_value(problem, &constraint->left, genome, NULL));
    }
    return QL_OK;
}

/* ---- From what a fitness reports to values ---- */

ql_status ql_values_complete(const ql_problem *problem, const void *genome, double *values) {
    ql_status status = QL_OK;
    for (size_t i = ql_written_count(problem); i-- > 0;) {
        const ql_constraint *constraint = &problem->written->constraints.items[i];
        bool applies = ql_constraint_applies(problem, constraint, genome);
        double excess = applies ? ql_constraint_excess(problem, constraint, genome, values) : 0;
        for (size_t side = 0; side < (constraint->relation == QL_EQUALS ? 2 : 1); side++) {
            double *value = &values[constraint->place + side];
            *value = applies ? ((side ? -excess : excess) - constraint->tolerance) / constraint->scale : -1;
            if (!isfinite(*value))
                status = ql_fail(QL_FAILED, "the constraint %.200s has no finite value", constraint->text);
        }
    }
    return status;
}

/* A NaN's sign depends on the processor. */
static double shown(double number) {
    return isnan(number) ? NAN : number;
}

ql_status ql_sum_of_squares(const double *residuals, size_t count, const char *who, double *sum) {
    *sum = 0;
    for (size_t i = 0; i < count; i++) {
        if (!isfinite(residuals[i]))
            return ql_fail(QL_FAILED, "%s gave residual %zu of %zu as %g", who, i + 1, count,
                           shown(residuals[i]));
        *sum += residuals[i] * residuals[i];
    }
    return isfinite(*sum) ? QL_OK : ql_fail(QL_FAILED, "%s gave residuals whose squares overflow", who);
}

void ql_error_suggest_parameter(const ql_problem *problem, const char *result) {
    for (size_t i = 0; i < problem->space->parameter_count; i++) {
        const char *name = problem->space->parameters[i].name;
        if (ql_nearest_name(result, &name, 1)) {
            ql_error_format("%s; did you mean the parameter \"%s\"?", ql_error_text(), name);
            return;
        }
    }
}

static bool is_result(const ql_problem *problem, size_t reported) {
    return ql_reported_place(problem, reported) >= ql_constraints_end(problem);
}

void ql_answer_clear(const ql_problem *problem, double *answer) {
    size_t shift = ql_answer_length(problem) - ql_reported_count(problem);
    for (size_t i = 0; i < ql_reported_count(problem); i++)
        answer[shift + i] = is_result(problem, i) ? NAN : 0;
    for (size_t i = 0; i < problem->residual_count; i++)
        answer[i] = NAN;
}

ql_status ql_values_of_answer(const ql_problem *problem, const void *genome, const double *answer,
                              const char *who, double *values) {
    size_t shift = ql_answer_length(problem) - ql_reported_count(problem);
    QL_TRY(problem->residuals ? ql_sum_of_squares(answer, problem->residual_count, who, values) : QL_OK);
    for (size_t i = problem->residuals; i < ql_reported_count(problem); i++) {
        double value = values[ql_reported_place(problem, i)] = answer[shift + i];
        if (isfinite(value))
            continue;
        ql_error_format("%s gave %s as %g", who, ql_reported_name(problem, i), shown(value));
        if (is_result(problem, i) && isnan(value))
            ql_error_suggest_parameter(problem, ql_reported_name(problem, i));
        return QL_FAILED;
    }
    return ql_values_complete(problem, genome, values);
}

/* ---- For users ---- */

size_t ql_written_count(const ql_problem *problem) {
    return problem->written ? problem->written->constraints.count : 0;
}

ql_constraint_state ql_written_state(const ql_problem *problem, size_t index, const ql_scored *candidate) {
    const ql_constraint *constraint = &problem->written->constraints.items[index];
    const void *genome = candidate->genome->data;
    const double *own = candidate->values + constraint->place;
    return (ql_constraint_state){
        .text = constraint->text,
        .quantity = constraint->quantity,
        .relation = constraint->relation,
        .value = ql_side_value(problem, &constraint->left, genome, candidate->values),
        .limit = ql_side_value(problem, &constraint->right, genome, candidate->values),
        .tolerance = constraint->tolerance,
        .applies = ql_constraint_applies(problem, constraint, genome),
        .met = own[0] <= 0 && own[constraint->relation == QL_EQUALS] <= 0};
}

void ql_put_constraints(const ql_problem *problem, ql_writer *out) {
    for (size_t place = problem->objective_count, next = 0; place < ql_constraints_end(problem); place++) {
        const ql_constraint *written =
            next < ql_written_count(problem) ? &problem->written->constraints.items[next] : NULL;
        bool bare = !written || written->place != place;
        ql_put_format(out, "%s%s%s", place > problem->objective_count ? ", " : "",
                      ql_value_name(problem, place), bare ? " <= 0" : "");
        place += !bare && written->relation == QL_EQUALS;
        next += !bare;
    }
}
