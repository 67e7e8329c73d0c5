/* The keys of `search` that differential evolution reads. */
#ifndef GA_METHODS_DE_KEYS_H
#define GA_METHODS_DE_KEYS_H

#include <quadlink/internal/method.h>

typedef struct {
    double leaders;
    size_t dimension;
} ql_de_keys;

extern const ql_setting ql_de_settings[];

ql_status ql_de_defaults(const ql_problem *problem, ql_yaml *search);
ql_status ql_de_configure(ql_method *method, ql_yaml *search);

#endif
