/* Allocations that fail: Quadlink's own, its stacks, and those that Jansson makes for it. */
#ifndef TESTS_FAULTS_MEMORY_H
#define TESTS_FAULTS_MEMORY_H

#include <stdbool.h>
#include <stdint.h>

/* The nth allocation from now fails, counting from 1. If the fault is `lasting`, so do all after it. */
void memory_fail_at(uint64_t nth, bool lasting);
/* Ends the fault or calls it off, and tells whether it had struck. */
bool memory_mend(void);
/* Prints the calls that led to the allocation that failed first, as addresses for addr2line. A signal handler
 * may call it. */
void memory_print_place(void);

#endif
