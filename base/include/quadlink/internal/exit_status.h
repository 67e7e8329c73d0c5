/* The exit statuses to which shells give a meaning, and the signals that ask a run to stop. */
#ifndef QUADLINK_INTERNAL_EXIT_STATUS_H
#define QUADLINK_INTERNAL_EXIT_STATUS_H

#include <signal.h>
#include <stdbool.h>

enum {
    QL_EXIT_CANNOT_RUN = 126,
    QL_EXIT_NOT_FOUND = 127,
    QL_EXIT_SIGNALLED = 128 /* plus the signal's number */
};

/* Batch systems send these some time before they end a job. */
static inline bool ql_is_warning_signal(int number) {
    return number == SIGUSR1 || number == SIGUSR2 || number == SIGXCPU;
}

static inline bool ql_is_stop_signal(int number) {
    return number == SIGINT || number == SIGTERM || number == SIGHUP || ql_is_warning_signal(number);
}

#endif
