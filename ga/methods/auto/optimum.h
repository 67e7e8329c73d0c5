/* The best point of a local model that has been fitted. */
#ifndef GA_METHODS_AUTO_OPTIMUM_H
#define GA_METHODS_AUTO_OPTIMUM_H

#include "methods/auto/local.h"

/* Makes the subproblem's quadratics those of the model about z. `second_order` adds the residuals' own
 * curvature to that which their slopes give. */
void ql_local_expand(ql_local *local, const double *z, bool second_order);
/* The model's best point within the radius that a genome can have. */
void ql_local_minimise(ql_local *local, double radius, double *z);
/* Follows the multipliers of the last such point. */
void ql_local_set_prices(ql_local *local);

#endif
