/* The helper program's two roles; see process/helper.h. It uses base/, and not the runtime. */
#ifndef EVALUATE_HELPER_ROLES_H
#define EVALUATE_HELPER_ROLES_H

#include "process/protocol.h"

#include <quadlink/internal/descriptors.h>

#include <time.h>

_Noreturn void ql_warden_main(void);
_Noreturn void ql_loader_main(void);

/* The same clock as the host's ql_real_now. */
static inline int64_t ql_monotonic_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

#endif
