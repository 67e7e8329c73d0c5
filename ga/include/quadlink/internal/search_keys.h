/* The methods' tables of job keys, for describing them to users. */
#ifndef QUADLINK_INTERNAL_SEARCH_KEYS_H
#define QUADLINK_INTERNAL_SEARCH_KEYS_H

#include <quadlink/internal/settings.h>

/* Of `search`: those of every method, of every generational population, and of the genetic algorithm. */
extern const ql_setting ql_search_settings[], ql_breeding_settings[], ql_variation_settings[];
/* Of `search`, for one method each. */
extern const ql_setting ql_cmaes_settings[], ql_de_settings[], ql_nsga2_settings[];

#endif
