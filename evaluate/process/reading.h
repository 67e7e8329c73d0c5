/* Seeing that a program has nothing more to say. */
#ifndef EVALUATE_PROCESS_READING_H
#define EVALUATE_PROCESS_READING_H

#include <stdbool.h>
#include <sys/types.h>

/* Whether the program, or a process that it started, waits for the pipe and for nothing else, while the
 * others wait for each other. False if the system does not tell, and for a program that waits in epoll. */
bool ql_waits_to_read(pid_t program, int pipe);

#endif
