/* This layer's tables of job keys, for describing them to users. */
#ifndef QUADLINK_INTERNAL_SEARCH_KEYS_H
#define QUADLINK_INTERNAL_SEARCH_KEYS_H

#include <quadlink/internal/settings.h>

/* Of `search`: those of every method, of every generational population, and of the genetic algorithm. */
extern const ql_setting ql_search_settings[], ql_breeding_settings[], ql_variation_settings[];
/* Of `search`, for one method each. */
extern const ql_setting ql_cmaes_settings[], ql_de_settings[], ql_nsga2_settings[];
/* Of each kind of parameter. */
extern const ql_setting ql_real_settings[], ql_integer_settings[], ql_choice_settings[], ql_bits_settings[],
    ql_permutation_settings[], ql_sequence_settings[];
/* Of each kind of `fitness`. */
extern const ql_setting ql_builtin_settings[], ql_command_settings[], ql_worker_settings[],
    ql_library_settings[], ql_callback_settings[];

#endif
