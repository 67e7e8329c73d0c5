/* Ordinary threads, and the cores that they run on. Any thread may make these calls. */
#ifndef QUADLINK_INTERNAL_THREADS_H
#define QUADLINK_INTERNAL_THREADS_H

#include <quadlink/status.h>

#include <pthread.h>

/* The cores that this program may use: at least 1, and at most 1,024. */
int ql_usable_cores(void);

/* A thread with every signal blocked: the program's handlers stay off it and off the threads that it starts,
 * and a closed pipe is only an error. */
ql_status ql_start_thread_without_signals(pthread_t *thread, void *(*body)(void *), void *arg);

#endif
