#include <quadlink/internal/memory.h>

#include <limits.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define GIBIBYTE 1073741824.0

static size_t least(size_t first, size_t second) {
    return first < second ? first : second;
}

/* A missing file sets no limit, and nor does the word "max". */
static size_t limit_in(const char *path) {
    char text[32] = "";
    FILE *file = fopen(path, "re");
    if (!file)
        return SIZE_MAX;
    size_t limit = fgets(text, sizeof text, file) ? strtoull(text, NULL, 10) : 0;
    fclose(file);
    return limit ? limit : SIZE_MAX;
}

/* Each ancestor's limit binds too, and a container may see its own group only as the top folder. */
static size_t limit_along(const char *mount, const char *controller, char *group, const char *name) {
    size_t limit = SIZE_MAX;
    for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
        *end = '\0';
        char path[PATH_MAX];
        if (snprintf(path, sizeof path, "%s%s%s/%s", mount, controller, group, name) < (int)sizeof path)
            limit = least(limit, limit_in(path));
    }
    return limit;
}

size_t ql_control_group_memory(const char *membership, const char *mount) {
    FILE *file = fopen(membership, "re");
    if (!file)
        return SIZE_MAX;
    size_t limit = SIZE_MAX, capacity = 0;
    char *line = NULL;
    while (getline(&line, &capacity, file) > 0) {
        char *version_1 = strstr(line, ":memory:/");
        if (strncmp(line, "0::/", 4) == 0)
            limit = least(limit, limit_along(mount, "", strchr(line, '/'), "memory.max"));
        else if (version_1)
            limit =
                least(limit, limit_along(mount, "/memory", strchr(version_1, '/'), "memory.limit_in_bytes"));
    }
    free(line);
    fclose(file);
    return limit;
}

size_t ql_memory_limit(void) {
    static _Atomic size_t granted; /* threads that race to find it find the same */
    if (!granted)
        granted = least((size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE),
                        ql_control_group_memory("/proc/self/cgroup", "/sys/fs/cgroup"));
    struct rlimit address_space;
    return getrlimit(RLIMIT_AS, &address_space) == 0 ? least(granted, address_space.rlim_cur) : granted;
}

ql_status ql_memory_check(double bytes, const char *what) {
    double limit = (double)ql_memory_limit();
    if (bytes <= limit)
        return QL_OK;
    return ql_fail(QL_INVALID, "%s needs %.1f GiB of memory, and this machine offers %.1f GiB", what,
                   bytes / GIBIBYTE, limit / GIBIBYTE);
}
