/* The processes that a program under test has started. */
#ifndef TESTS_CLI_FAMILY_H
#define TESTS_CLI_FAMILY_H

#include "program.h"

/* A cmocka group set-up: whatever outlives its parent becomes this program's child, and so can be seen. */
int adopt_orphans(void **state);
/* Once every program has been finished. The first fails if any process is left; the second waits until none
 * is. */
void assert_no_orphans(void);
void await_orphans(void);

/* Fills `pids` with at most `room` of its children, and gives how many that is. */
size_t children_of(pid_t parent, pid_t *pids, size_t room);

#endif
