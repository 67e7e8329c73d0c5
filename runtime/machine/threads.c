#include <quadlink/internal/control_group.h>
#include <quadlink/internal/error.h>
#include <quadlink/internal/slurm.h>
#include <quadlink/internal/threads.h>

#include <math.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

int ql_usable_cores(void) {
    cpu_set_t allowed;
    long cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                                     : sysconf(_SC_NPROCESSORS_ONLN);
    /* Rounded up, so that none of a quota such as 1.5 cores goes unused. */
    cores = (long)fmin((double)cores, ceil(ql_control_group_limits().cores));
    int granted = ql_slurm_cores();
    cores = granted && granted < cores ? granted : cores;
    return cores < 1 ? 1 : cores > CPU_SETSIZE ? CPU_SETSIZE : (int)cores;
}

ql_status ql_start_thread_without_signals(pthread_t *thread, void *(*body)(void *), void *arg) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = pthread_create(thread, NULL, body, arg);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return failure ? ql_fail(QL_SYSTEM, "cannot start a thread: %s", strerror(failure)) : QL_OK;
}
