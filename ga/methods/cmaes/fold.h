/* Bounds for a distribution that has none. The whole line is folded onto an axis's range, as between two
 * mirrors, and the fitness is that of the folded point. So no sample is wasted or repaired, and the update
 * sees the very steps that were drawn.
 *
 * Near a real's ends the fold is a parabola, which makes an optimum on a bound a smooth minimum. Elsewhere it
 * changes nothing, so a value near 0 keeps its precision in any range. */
#ifndef GA_METHODS_CMAES_FOLD_H
#define GA_METHODS_CMAES_FOLD_H

#include "space/vector.h"

double ql_fold(const ql_axis *axis, double coordinate);
/* The coordinate nearest the range that folds to this position. */
double ql_unfold(const ql_axis *axis, double position);
/* The square of the distance, in ranges, by which a coordinate lies behind the mirrors on either side of the
 * mean; 0 between them. */
double ql_overshoot(const ql_axis *axis, double mean, double coordinate);

#endif
