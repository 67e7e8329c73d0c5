#include <quadlink/internal/memory.h>

#include <quadlink/internal/control_group.h>

#include <math.h>
#include <sys/resource.h>
#include <unistd.h>

#define GIBIBYTE 1073741824.0

size_t ql_memory_limit(void) {
    double limit = fmin((double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE),
                        ql_control_group_limits().memory_bytes);
    struct rlimit address_space;
    return (size_t)(getrlimit(RLIMIT_AS, &address_space) == 0 ? fmin(limit, (double)address_space.rlim_cur)
                                                              : limit);
}

ql_status ql_memory_check(double bytes, const char *what) {
    double limit = (double)ql_memory_limit();
    if (bytes <= limit)
        return QL_OK;
    return ql_fail(QL_INVALID, "%s needs %.1f GiB of memory, and this machine offers %.1f GiB", what,
                   bytes / GIBIBYTE, limit / GIBIBYTE);
}
