#include <quadlink/internal/method.h>

/* A new method is a file that defines ql_method_NAME, and its name here. */
/* clang-format off */
#define METHODS(METHOD) \
    METHOD(auto)        \
    METHOD(ga)          \
    METHOD(cmaes)       \
    METHOD(de)          \
    METHOD(nsga2)       \
    METHOD(many)        \
    METHOD(anneal)      \
    METHOD(grid)        \
    METHOD(random)      \
    METHOD(sobol)
/* clang-format on */

#define DECLARE(name) extern const ql_method_type ql_method_##name;
#define LIST(name) &ql_method_##name,

METHODS(DECLARE)

const ql_method_type *const ql_method_types[] = {METHODS(LIST) NULL};
