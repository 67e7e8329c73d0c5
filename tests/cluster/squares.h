/* A service for testing the farm. A task squares its number and adds the set-up's and its blobs' numbers. */
#ifndef TESTS_CLUSTER_SQUARES_H
#define TESTS_CLUSTER_SQUARES_H

#include <quadlink/internal/farm.h>

enum { SQUARE, SQUARE_AND_KEEP, SQUARE_THAT_FAILS };

typedef struct {
    uint64_t number;
    ql_time work; /* charged to the virtual clock */
} square_input;

extern const ql_service squares;
/* How often a host has been opened and a task run, since the tests last zeroed them. */
extern atomic_int squares_hosts_opened, squares_run;

ql_blob *number_blob(uint64_t number);
uint64_t number_at(const void *bytes);

#endif
