/* Moving a genome until it meets the known constraints. Reals are projected. The other parameters are mutated
 * by their own operators, and a change is kept unless it leaves the constraints further from being met. */
#include "constraints/written.h"

#include "operators/operator.h"

typedef struct {
    const ql_problem *problem;
    ql_random *random;
    ql_projection *projection;
    void *current, *trial; /* genomes */
} search;

/* A random parameter that projection cannot move, from among those that broken constraints name. `*sites` is
 * how many sites they have. NULL if there is none. */
static const ql_parameter *choose_parameter(const search *self, size_t *sites) {
    const ql_problem *problem = self->problem;
    const ql_parameter *chosen = NULL;
    uint32_t seen = 0;
    *sites = 0;
    for (size_t i = 0; i < ql_written_count(problem); i++) {
        const ql_constraint *constraint = &problem->written->constraints.items[i];
        size_t count =
            ql_known_breach(problem, constraint, self->current) > 0 ? constraint->parameters.count : 0;
        for (size_t k = 0; k < count; k++) {
            const ql_parameter *parameter = &problem->space->parameters[constraint->parameters.items[k]];
            if (ql_is_continuous(parameter) || parameter->low == parameter->high)
                continue;
            *sites += parameter->sites;
            chosen = ql_random_below(self->random, ++seen) == 0 ? parameter : chosen;
        }
    }
    return chosen;
}

/* Two changes at once can keep one equality while they approach another. */
static void mutate_trial(const search *self) {
    do {
        const ql_parameter *parameter = choose_parameter(self, &(size_t){0});
        const ql_operator *mutation = parameter->kind->mutations[0];
        mutation->mutate(parameter, &mutation->steps, self->random, (char *)self->trial + parameter->offset,
                         ql_random_below(self->random, (uint32_t)parameter->sites));
    } while (ql_random_below(self->random, 2) == 0);
}

/* Gives the violation of the current genome, once that is 0 or has long ceased to fall. */
static double descend(const search *self) {
    enum { LEAST_PATIENCE = 60, PATIENCE_FOR_A_SITE = 8, MOST_PATIENCES = 30 };
    size_t size = self->problem->genome_size, sites = 0;
    double violation = ql_project(self->projection, self->current);
    for (size_t tries = 0, idle = 0; violation > 0 && choose_parameter(self, &sites); tries++) {
        size_t patience = LEAST_PATIENCE + PATIENCE_FOR_A_SITE * sites;
        if (idle >= patience || tries >= MOST_PATIENCES * patience)
            break;
        memcpy(self->trial, self->current, size);
        mutate_trial(self);
        double changed = ql_project(self->projection, self->trial);
        idle = changed < violation ? 0 : idle + 1;
        if (changed <= violation) {
            memcpy(self->current, self->trial, size);
            violation = changed;
        }
    }
    return violation;
}

/* Parameters that only the constraints which hold name keep their values, unless `all` is set. */
static void redraw(const search *self, const void *from, bool all) {
    const ql_problem *problem = self->problem;
    memcpy(self->current, from, problem->genome_size);
    for (size_t i = 0; i < ql_written_count(problem); i++) {
        const ql_constraint *constraint = &problem->written->constraints.items[i];
        bool drawn = constraint->known && (all || ql_known_breach(problem, constraint, from) > 0);
        for (size_t k = 0; drawn && k < constraint->parameters.count; k++) {
            const ql_parameter *parameter = &problem->space->parameters[constraint->parameters.items[k]];
            parameter->kind->draw(parameter, self->random, (char *)self->current + parameter->offset);
        }
    }
}

static ql_status seek(const search *self, int restarts, void *genome) {
    double least = INFINITY;
    memcpy(self->current, genome, self->problem->genome_size);
    for (int attempt = 0; attempt <= restarts && least > 0; attempt++) {
        if (attempt > 0)
            redraw(self, genome, attempt % 2 == 0);
        double violation = descend(self);
        if (violation < least) {
            least = violation;
            memcpy(genome, self->current, self->problem->genome_size);
        }
    }
    return least > 0 ? QL_FAILED : QL_OK;
}

ql_status ql_known_seek(const ql_problem *problem, ql_random *random, int restarts, void *genome) {
    search self = {problem, random, ql_projection_new(problem), malloc(problem->genome_size),
                   malloc(problem->genome_size)};
    ql_status status =
        self.projection && self.current && self.trial ? seek(&self, restarts, genome) : ql_out_of_memory();
    ql_projection_free(self.projection);
    free(self.current);
    free(self.trial);
    return status;
}

bool ql_known_repair(const ql_problem *problem, ql_random *random, void *genome) {
    enum { RESTARTS = 12 };
    if (ql_known_hold(problem, genome))
        return true;
    bool found = ql_known_seek(problem, random, RESTARTS, genome) == QL_OK;
    if (!found)
        memcpy(genome, problem->written->witness, problem->genome_size);
    ql_space_settle(problem->space, genome);
    return found;
}
