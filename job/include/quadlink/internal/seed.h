/* The seed of a job or a plan that names none. */
#ifndef QUADLINK_INTERNAL_SEED_H
#define QUADLINK_INTERNAL_SEED_H

#include <quadlink/internal/yaml.h>

/* Draws the map's `seed`, unless it has one. */
ql_status ql_seed_default(ql_yaml *map);

#endif
