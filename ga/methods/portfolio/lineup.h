/* The methods that `auto` runs for a problem when it has handed over to populations. */
#ifndef GA_METHODS_PORTFOLIO_LINEUP_H
#define GA_METHODS_PORTFOLIO_LINEUP_H

#include <quadlink/internal/method.h>

enum { QL_MOST_ENTRANTS = 4 };

typedef enum {
    QL_SEARCHES_ALONE, /* it never hears of the others' results */
    QL_FOLLOWS_BEST,   /* it adopts a better point that another has found */
    QL_REFINES_BEST,   /* it starts afresh at a best point that another has stopped improving */
} ql_entrant_role;

typedef struct {
    ql_yaml *search; /* its own keys, which `method` borrows */
    ql_method *method;
    int64_t own_population; /* before `search.parallel` has widened it */
    ql_entrant_role role;
    double weight;     /* its share of the trials while nobody is improving the best */
    uint64_t patience; /* the trials for which it counts as improving, after it has */
} ql_entrant;

/* The settings of ql_auto_populations. The first entrant begins, and there is one unless the problem has a
 * single objective and no noise, and is searched in generations. */
typedef struct {
    size_t count;
    ql_entrant entrants[QL_MOST_ENTRANTS];
} ql_lineup;

ql_status ql_lineup_defaults(const ql_problem *problem, ql_yaml *search);
ql_status ql_lineup_configure(ql_method *method, ql_yaml *search);
void ql_lineup_widen(ql_method *method);
void ql_lineup_release(ql_method *method);

#endif
