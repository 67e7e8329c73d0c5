/* Shift-based density (Li, Yang and Liu, 2014), which takes the place of crowding with many objectives.
 *
 * The distance from one point to another counts only the objectives in which the first is better. A point is
 * then near to others if it is crowded, and also if it lies behind them, so the search keeps advancing when
 * no point dominates another. It assumes nothing about the front's shape. */
#ifndef GA_METHODS_NSGA2_SHIFTS_H
#define GA_METHODS_NSGA2_SHIFTS_H

#include "methods/nsga2/crowding.h"

typedef struct ql_shifts ql_shifts;

/* NULL when out of memory. */
ql_shifts *ql_shifts_new(size_t objectives, size_t capacity);
/* Accepts NULL. */
void ql_shifts_free(ql_shifts *shifts);

/* Sets `crowding` throughout a layer so that the `kept` largest mark those to keep. The point with the least
 * distance to another is dropped, one at a time. Each objective counts as a share of its extent. */
void ql_shifts_measure(ql_shifts *shifts, ql_contender *layer, size_t count, size_t kept);

#endif
