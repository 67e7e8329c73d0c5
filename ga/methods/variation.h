/* Makes a child from one or two parents with the job's operators: their crossover or a copy of the only one,
 * which is then mutated. A method that breeds this way has a ql_variation as its settings. */
#ifndef GA_METHODS_VARIATION_H
#define GA_METHODS_VARIATION_H

#include "operators/operator.h"
#include "operators/sites.h"

#include <quadlink/internal/breeder.h>

/* What ql_variation_settings reads. */
typedef struct {
    ql_breeding breeding; /* of this, those keys set only `crossover_rate` */
    ql_yaml *crossover, *mutation;
    double mutation_rate;
    ql_steps steps;
    ql_site_chances chances;
    bool avoids_copies;       /* a child that equals a parent mutates again */
    ql_operators operators[]; /* for each parameter */
} ql_variation;

/* What a method would have where the job is silent. */
typedef struct {
    const char
        *operators[QL_ROLES]; /* by name; a parameter that one does not suit, or NULL, has its kind's own */
    double crossover_rate;
    double mutations; /* in a child, on average */
    double octaves;   /* in place of the operator's own, unless 0 */
} ql_variation_style;

/* For a method's `defaults`. */
ql_status ql_variation_defaults(const ql_space *space, const ql_variation_style *style, ql_yaml *search);

/* For a method's `configure`: the size of its settings, and the call that follows reading them. */
size_t ql_variation_size(const ql_space *space);
ql_status ql_variation_configure(ql_method *method, const ql_yaml *search);

/* A method's `make`. A recipe with no inputs is drawn at random. */
void ql_variation_make(const ql_method *method, const ql_recipe *recipe, void *genome);
void ql_variation_make_several(const ql_method *method, const ql_recipe *recipes, size_t count,
                               void *const *genomes);

/* The keys of ql_variation. */
extern const ql_setting ql_variation_settings[];

#endif
