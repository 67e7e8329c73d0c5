/* Independent points, each drawn as a member of a first population is. */
#include "methods/designs/design.h"

static bool place(ql_design *design, uint64_t number) {
    ql_design_draw(design, number);
    return true;
}

static ql_status create(const ql_method *method, size_t population, uint32_t island, void **state) {
    (void)population, (void)island;
    return ql_design_create(method, place, NULL, state);
}

const ql_method_type ql_method_random = {
    .name = "random", .configure = ql_design_configure, .create = create, QL_DESIGN_STEPS};
