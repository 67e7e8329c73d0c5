/* A private network of machines, and the processes on it. The scripts in fixtures/ describe the machines. */
#ifndef TESTS_CLUSTER_LAB_H
#define TESTS_CLUSTER_LAB_H

#include "cli/program.h"

/* How long a process may take over what it should do at once, on a busy machine. It is well short of the
 * default topology.timeout, so that a process which sits that out is caught. */
enum { AT_ONCE_S = 15 };

/* The status of a test program that ctest shows as skipped. */
enum { SKIPPED = 77 };

/* The first call of main. It starts the test program again under the fixture, and returns there. */
void enter_lab(const char *fixture, char **argv);

/* A test in a scratch folder, which fails if it leaves a process behind on any machine. */
int leave_lab_tidy(void **state);
#define lab_test(test) cmocka_unit_test_setup_teardown(test, enter_scratch_folder, leave_lab_tidy)

/* Runs a command of the shell, which must succeed. */
__attribute__((format(printf, 1, 2))) void shell(const char *format, ...);

/* For the fixture with-machines. What is sent to or from a machine that is cut off vanishes. */
void cut_off(const char *machine);
void reconnect(const char *machine);
program *start_on(const char *machine, const char *const *arguments);

/* These find a running quadlink, which must be the only such. A task's guard does not count. */
pid_t host_on(const char *machine);
pid_t host_with(const char *variable, int value);

/* Waits until the process has computed for a while longer. */
void await_work(pid_t host);
/* These fail after `seconds`. The second awaits everything that the test started, directly or not. */
void await_exit(pid_t host, int seconds);
void await_empty_lab(int seconds);

#endif
