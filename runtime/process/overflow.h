/* Naming the process whose stack overflowed. The program cannot go on after that, so this is the one place
 * where the runtime prints. Any other fault goes to the handler that the program had before. */
#ifndef RUNTIME_PROCESS_OVERFLOW_H
#define RUNTIME_PROCESS_OVERFLOW_H

/* The handler needs a stack of its own on each worker. */
enum { QL_SIGNAL_STACK_SIZE = 128 << 10 };

/* These nest: the handler is installed while any runtime runs. */
void ql_overflow_watch(void);
void ql_overflow_unwatch(void);

#endif
