/* What the readers of settings share. */
#ifndef BASE_SETTINGS_VALUES_H
#define BASE_SETTINGS_VALUES_H

#include <quadlink/internal/settings.h>

/* Fails unless the node is a scalar that has a value. `kind` is what it should be, as in "a number". */
ql_status ql_yaml_scalar(const ql_yaml *node, const char *name, const char *kind);

/* Divides the duration by the largest unit that goes into it, and gives that unit's name. */
const char *ql_duration_unit(double *nanoseconds);

#endif
