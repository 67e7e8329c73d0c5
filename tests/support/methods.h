#ifndef TESTS_SUPPORT_METHODS_H
#define TESTS_SUPPORT_METHODS_H

#include <quadlink/internal/method.h>

/* The one of ql_method_types that a job's `search` map names, or NULL. "populations" names what `auto`
 * hands over to. */
static inline const ql_method_type *method_of(const ql_yaml *search) {
    if (strcmp(ql_yaml_get(search, "method")->text, "populations") == 0)
        return &ql_auto_populations;
    const ql_method_type *const *type = ql_method_types;
    while (*type && strcmp((*type)->name, ql_yaml_get(search, "method")->text) != 0)
        type++;
    return *type;
}

#endif
