/* A full barrier on every running thread of the program, by membarrier. It takes microseconds, and lets a
 * path that runs all the time leave its fence to one that runs rarely. */
#ifndef RUNTIME_MACHINE_FENCE_H
#define RUNTIME_MACHINE_FENCE_H

#include <linux/membarrier.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Whether the kernel allows it. Call it before starting threads, when it is quickest. */
static inline bool ql_fence_prepare(void) {
    return syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0;
}

static inline bool ql_fence_threads(void) {
    return syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) == 0;
}

#endif
