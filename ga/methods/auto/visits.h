/* Which coordinates `auto` has tried, found in a time that does not grow with the trials. Coordinates are
 * known only by a 64-bit digest: at worst a collision costs one proposal that would have been made. */
#ifndef GA_METHODS_AUTO_VISITS_H
#define GA_METHODS_AUTO_VISITS_H

#include <quadlink/status.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t digest;  /* 0 in a free slot */
    uint32_t pending; /* the points there, as in history.h */
    bool taken_up;    /* whether there is one among the others */
} ql_visit;

/* All zero is empty. */
typedef struct {
    ql_visit *slots;
    size_t capacity, count;
} ql_visits;

/* Makes room for one more. */
ql_status ql_visits_reserve(ql_visits *visits);
/* The entry for these coordinates. One that is new needs room. */
ql_visit *ql_visits_at(ql_visits *visits, const double *x, size_t size);
/* All zero if there is none. */
ql_visit ql_visits_find(const ql_visits *visits, const double *x, size_t size);
void ql_visits_clear(ql_visits *visits);

#endif
