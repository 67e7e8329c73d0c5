/* The helper is the small program in helper/, which serves as a warden or as a loader by the name that it is
 * started under. This library carries its bytes, and runs them from memory. So nothing has to be installed or
 * found, and it does not matter how the library was loaded or whether its file still exists.
 *
 * Starting the host's own program again would not do, since that may be Python. Nor would a bare fork, which
 * holds on to the host's memory and to other threads' locks. */
#ifndef EVALUATE_PROCESS_HELPER_H
#define EVALUATE_PROCESS_HELPER_H

#include <quadlink/status.h>

#include <sys/types.h>

/* Starts the helper as a warden, with the socket as its stdin and every signal blocked. It has a session of
 * its own, so the terminal's Ctrl-C and a kill of the host's process group do not reach it. */
ql_status ql_helper_start_warden(int socket, pid_t *pid);

#endif
