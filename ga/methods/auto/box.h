/* A genome as a list of coordinates. First come the ordered axes, each scaled to lie within [0, 1], and then
 * the choices, each as the number of its option. */
#ifndef GA_METHODS_AUTO_BOX_H
#define GA_METHODS_AUTO_BOX_H

#include "methods/auto/pool.h"
#include "space/vector.h"

#include <quadlink/internal/blob.h>

typedef struct {
    const ql_space *space;
    /* A real with a wide range above 0 is taken for a size, such as a thickness, and its axis is partly
     * logarithmic. A design's constraints are mostly powers of its sizes, which are then much smoother. */
    bool has_sizes;
    size_t ordered, size; /* of the axes */
    ql_axis *axes;
    double *lower, *upper;
    ql_blob *scratch; /* a genome */
} ql_box;

/* The number of axes, or SIZE_MAX if the space has parameters that cannot be axes, such as a permutation. */
size_t ql_box_size(const ql_space *space);
/* Release `scratch` either way. */
ql_status ql_box_start(ql_box *box, const ql_space *space, bool has_sizes, ql_pool *pool);

void ql_box_read(const ql_box *box, const void *genome, double *x);
/* The nearest genome. */
void ql_box_write(const ql_box *box, const double *x, void *genome);
/* Moves the point to that of the nearest genome. */
void ql_box_round(const ql_box *box, double *x);
void ql_box_draw(const ql_box *box, ql_random *random, double *x);
/* One axis of such a point, before it is rounded. */
double ql_box_draw_axis(const ql_box *box, ql_random *random, size_t axis);
/* The distance between an ordered axis's values near this point; 0 for a real. */
double ql_box_grain(const ql_box *box, const double *x, size_t axis);
bool ql_box_same_choices(const ql_box *box, const double *a, const double *b);
/* Two options of a choice lie 1 apart. */
double ql_box_square_distance(const ql_box *box, const double *a, const double *b);

#endif
