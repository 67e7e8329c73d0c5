/* A run's status, for people, on stdout. */
#ifndef CLI_SHOW_STATUS_H
#define CLI_SHOW_STATUS_H

#include <jansson.h>

/* Its long lists are cut to their first items. It changes `best`, as ql_print_candidate does. */
void ql_print_status(const char *folder, json_t *status);

#endif
