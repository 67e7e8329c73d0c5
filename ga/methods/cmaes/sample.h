/* How a recipe of CMA-ES becomes a candidate. */
#ifndef GA_METHODS_CMAES_SAMPLE_H
#define GA_METHODS_CMAES_SAMPLE_H

#include "methods/cmaes/keys.h"

enum { QL_CMAES_SAMPLE, QL_CMAES_MEAN }; /* the variants of a recipe */

/* A recipe with no inputs is drawn from the whole space. Otherwise the first input holds the mean and then
 * the deviations, and the second, if there is one, the root of the correlations. */
void ql_cmaes_make(const ql_method *method, const ql_recipe *recipe, void *genome);
bool ql_cmaes_can_make(const ql_method *method, const ql_recipe *recipe);

/* Gives the standard normal numbers from which that call makes a candidate, and its summed ql_overshoot. */
double ql_cmaes_draw_again(const ql_method *method, const ql_recipe *recipe, float *normals);

#endif
