/* How long a step takes on one processor. */
#ifndef TOOLS_PLAN_TIMES_H
#define TOOLS_PLAN_TIMES_H

#include <quadlink/internal/random.h>
#include <quadlink/internal/yaml.h>

typedef enum {
    QL_TIME_NORMAL,
    QL_TIME_UNIFORM,
    QL_TIME_LOGNORMAL,
    QL_TIME_MEASURED,
    QL_TIME_FIXED
} ql_distribution;

/* In nanoseconds. */
typedef struct {
    ql_distribution distribution;
    double mean;             /* as stated, which is all that a scheduler may know */
    double spread;           /* the standard deviation, or half the width of a uniform range */
    const ql_yaml *measured; /* the list of times, which is borrowed */
} ql_step_time;

ql_status ql_step_time_read(ql_yaml *node, ql_step_time *time);
/* Never negative: such a draw is made again. */
double ql_step_time_draw(const ql_step_time *time, ql_random *random);
/* Whether that happens to more than one draw in a hundred. */
bool ql_step_time_is_cut(const ql_step_time *time);

#endif
