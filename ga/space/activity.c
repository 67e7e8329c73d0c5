/* Which of a genome's conditional parameters are active. */
#include "space/conditions.h"

#include <math.h>

enum { UNKNOWN, INACTIVE, ACTIVE };

/* The answers are remembered, or conditions that each name the one before twice would take exponential
 * time. */
typedef struct {
    const ql_space *space;
    const char *genome;
    uint8_t *answers; /* by rank */
} question;

static question question_about(const ql_space *space, const void *genome,
                               uint8_t answers[QL_MOST_CONDITIONS]) {
    return (question){space, genome, memset(answers, UNKNOWN, space->conditional_count)};
}

static bool is_active(const question *self, const ql_parameter *parameter);

static double read_gene(const void *context, size_t gene) {
    const question *self = context;
    const ql_parameter *parameter = self->space->parameters;
    for (size_t left = self->space->parameter_count; left > 1; left -= left / 2)
        parameter += parameter[left / 2].first_gene <= gene ? left / 2 : 0;
    return is_active(self, parameter) ? parameter->kind->number(parameter, self->genome + parameter->offset,
                                                                gene - parameter->first_gene)
                                      : NAN;
}

static bool is_active(const question *self, const ql_parameter *parameter) {
    if (!parameter->condition)
        return true;
    uint8_t *answer = &self->answers[parameter->rank];
    if (*answer == UNKNOWN)
        *answer = ql_expression_value(parameter->condition, read_gene, self) == 1 ? ACTIVE : INACTIVE;
    return *answer == ACTIVE;
}

bool ql_space_has_conditions(const ql_space *space) {
    return space->conditional_count > 0;
}

bool ql_space_is_active(const ql_space *space, size_t parameter, const void *genome) {
    if (!space->parameters[parameter].condition)
        return true;
    uint8_t answers[QL_MOST_CONDITIONS];
    question asked = question_about(space, genome, answers);
    return is_active(&asked, &space->parameters[parameter]);
}

void ql_space_settle(const ql_space *space, void *genome) {
    if (space->conditional_count == 0)
        return;
    uint8_t answers[QL_MOST_CONDITIONS];
    question asked = question_about(space, genome, answers);
    for (size_t i = 0; i < space->conditional_count; i++) {
        const ql_parameter *parameter = &space->parameters[space->conditional[i]];
        if (!is_active(&asked, parameter))
            memcpy((char *)genome + parameter->offset, space->settled + parameter->offset, parameter->size);
    }
}

static bool agree_on(const ql_parameter *parameter, const void *a, const void *b) {
    return memcmp((const char *)a + parameter->offset, (const char *)b + parameter->offset,
                  parameter->size) == 0;
}

/* If they agree on all that is active in one, then the same parameters are active in both. */
bool ql_settles_to(const ql_space *space, const void *genome, const void *settled) {
    if (space->conditional_count == 0)
        return memcmp(genome, settled, space->identity_size) == 0;
    for (size_t i = 0; i < space->parameter_count; i++)
        if (!agree_on(&space->parameters[i], genome, settled) && ql_space_is_active(space, i, genome))
            return false;
    return true;
}

/* As on an odometer, with a parameter turning faster than those that it depends on. Each carries when it
 * comes round to its inactive value. */
bool ql_conditional_step(const ql_space *space, void *genome) {
    for (size_t i = space->conditional_count; i-- > 0;) {
        const ql_parameter *parameter = &space->parameters[space->conditional[i]];
        if (!ql_space_is_active(space, space->conditional[i], genome))
            continue;
        parameter->kind->step(parameter, (char *)genome + parameter->offset);
        if (!agree_on(parameter, genome, space->settled))
            return false;
    }
    return true;
}
