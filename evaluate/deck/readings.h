/* `fitness.read`: the patterns that pick results out of what a program writes. */
#ifndef EVALUATE_DECK_READINGS_H
#define EVALUATE_DECK_READINGS_H

#include "deck/scan.h"

#include <quadlink/internal/list.h>
#include <quadlink/internal/yaml.h>

typedef struct {
    const char *name;
    char *file; /* its path in the program's folder; NULL for stdout */
    ql_pattern *pattern;
} ql_reading;

/* All zero is empty. */
typedef QL_LIST(ql_reading) ql_readings;

/* It borrows from the key, which may be NULL. Clear the readings either way. */
ql_status ql_readings_read(ql_readings *readings, ql_yaml *key);
void ql_readings_clear(ql_readings *readings);

#endif
