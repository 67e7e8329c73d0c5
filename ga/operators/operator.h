/* Crossovers and mutations. Each works on one parameter's bytes, and each kind of gene lists those that suit
 * it.
 */
#ifndef GA_OPERATORS_OPERATOR_H
#define GA_OPERATORS_OPERATOR_H

#include "space/parameter.h"

/* What the parameters of one child share. */
typedef struct {
    ql_random *random;
    size_t site_count; /* of the whole genome */
    size_t from, to; /* the sites that point crossovers take from the second parent; `to` is 0 until drawn */
    double
        share; /* how far along the line from the first parent to the second the child lies; 0 until drawn */
    const ql_operator *way; /* the crossover that `hybrid` stands for; NULL until drawn */
} ql_mating;

/* These draw `from` and `to`, unless an earlier parameter has. */
void ql_mating_cut_once(ql_mating *mating);
void ql_mating_cut_twice(ql_mating *mating);

/* The size of a mutation's steps. */
typedef struct {
    double scale;   /* as a share of the range */
    double octaves; /* how many halvings below that the least step lies */
} ql_steps;

/* It has one of the two functions. */
struct ql_operator {
    const char *name;
    /* Writes all of the parameter's bytes in `child`, which overlaps neither parent. */
    void (*cross)(const ql_parameter *parameter, ql_mating *mating, const void *first, const void *second,
                  void *child);
    void (*mutate)(const ql_parameter *parameter, const ql_steps *steps, ql_random *random, void *genes,
                   size_t site);
    ql_steps steps; /* the defaults; 0 for what it does not use */
};

extern const ql_operator ql_crossover_none, ql_crossover_uniform, ql_crossover_one_point,
    ql_crossover_two_point;
extern const ql_operator ql_crossover_midpoint, ql_crossover_blend, ql_crossover_sbx, ql_crossover_line,
    ql_crossover_hybrid;
extern const ql_operator ql_mutation_log_uniform, ql_mutation_gaussian, ql_mutation_polynomial;
extern const ql_operator ql_mutation_reset_real, ql_mutation_reset_bit, ql_mutation_bit_flip;
extern const ql_operator ql_mutation_log_uniform_whole, ql_mutation_reset_choice;
/* For permutations. */
extern const ql_operator ql_crossover_mixed, ql_crossover_edge, ql_crossover_order, ql_crossover_pmx,
    ql_crossover_cycle;
extern const ql_operator ql_mutation_mixed, ql_mutation_inversion, ql_mutation_insertion, ql_mutation_swap;
/* For sequences. */
extern const ql_operator ql_crossover_uniform_letters, ql_crossover_one_point_letters,
    ql_crossover_two_point_letters, ql_mutation_edit;

typedef enum { QL_CROSSOVER, QL_MUTATION, QL_ROLES } ql_role;

/* One parameter's operators. */
typedef const ql_operator *ql_operators[QL_ROLES];

/* Writes `crossover` and `mutation` into a job's `search` map, unless it has them. A parameter that the
 * `preferred` name does not suit has the first of its kind's. */
ql_status ql_operators_default(const ql_space *space, const char *const preferred[QL_ROLES], ql_yaml *search);

/* Reads those two keys into an entry of `chosen` for each parameter. A key is one name or a list, from which
 * each parameter takes the first that suits it. A parameter with none, or a name that none takes, is refused.
 */
ql_status ql_operators_read(const ql_space *space, const ql_yaml *search, ql_operators *chosen);

#endif
