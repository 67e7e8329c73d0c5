#include <quadlink/internal/memory.h>

#include <sys/resource.h>
#include <unistd.h>

#define GIBIBYTE 1073741824.0

static double memory_limit(void) {
    double limit = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    struct rlimit address_space;
    if (getrlimit(RLIMIT_AS, &address_space) == 0 && (double)address_space.rlim_cur < limit)
        limit = (double)address_space.rlim_cur;
    return limit;
}

ql_status ql_memory_check(double bytes, const char *what) {
    double limit = memory_limit();
    if (bytes <= limit)
        return QL_OK;
    return ql_fail(QL_INVALID, "%s needs %.1f GiB of memory, and this machine offers %.1f GiB", what,
                   bytes / GIBIBYTE, limit / GIBIBYTE);
}
