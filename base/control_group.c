#include <quadlink/internal/control_group.h>

#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The first or second number in a file. NAN, which fmin passes over, if there is none, or "max" or -1. */
static double number_in(const char *folder, const char *name, bool second) {
    char path[PATH_MAX], text[64] = "";
    FILE *file = snprintf(path, sizeof path, "%s/%s", folder, name) < PATH_MAX ? fopen(path, "re") : NULL;
    if (!file)
        return NAN;
    bool read = fgets(text, sizeof text, file);
    fclose(file);
    long long number = read ? strtoll(text + (second ? strcspn(text, " ") : 0), NULL, 10) : 0;
    return number > 0 ? (double)number : NAN;
}

/* A folder has only the files of its own version and controllers. */
static void tighten(ql_group_limits *limits, const char *folder) {
    double memory =
        fmin(number_in(folder, "memory.max", false), number_in(folder, "memory.limit_in_bytes", false));
    double cores =
        fmin(number_in(folder, "cpu.max", false) / number_in(folder, "cpu.max", true),
             number_in(folder, "cpu.cfs_quota_us", false) / number_in(folder, "cpu.cfs_period_us", false));
    *limits = (ql_group_limits){fmin(limits->memory_bytes, memory), fmin(limits->cores, cores)};
}

static bool lists(const char *list, const char *word) {
    size_t length = strlen(word);
    for (const char *at = list; (at = strstr(at, word)); at += length)
        if ((at == list || at[-1] == ',') && (at[length] == ',' || !at[length]))
            return true;
    return false;
}

/* The kernel writes a space or a backslash in a mount's paths as a backslash and three octal digits. */
static char *unescaped(char *path) {
    char *out = path;
    for (const char *in = path; *in; out++) {
        bool escape = *in == '\\' && strspn(in + 1, "01234567") >= 3;
        *out = (char)(escape ? (in[1] - '0') * 64 + (in[2] - '0') * 8 + in[3] - '0' : *in);
        in += escape ? 4 : 1;
    }
    *out = '\0';
    return path;
}

typedef struct {
    const char *top;     /* the group that its folder shows; in a container, often the container's own */
    const char *folder;  /* where it is mounted */
    const char *options; /* in version 1, among them its controllers; NULL in version 2 */
} hierarchy;

/* False unless the line is that of a hierarchy which may limit memory or cores. */
static bool read_mount(char *line, hierarchy *mount) {
    char *rest = strstr(line, " - cgroup");
    if (!rest)
        return false;
    *rest = '\0';
    rest += strlen(" - ");
    for (int skipped = 0; skipped < 3; skipped++)
        strsep(&line, " ");
    char *top = strsep(&line, " "), *folder = strsep(&line, " "), *type = strsep(&rest, " ");
    strsep(&rest, " ");
    const char *options = strsep(&rest, " \n");
    if (!top || !folder || !options)
        return false;
    *mount = (hierarchy){unescaped(top), unescaped(folder), strcmp(type, "cgroup2") == 0 ? NULL : options};
    return !mount->options || lists(options, "cpu") || lists(options, "memory");
}

static void tighten_along(ql_group_limits *limits, const hierarchy *mount, const char *group) {
    size_t hidden = strcmp(mount->top, "/") == 0 ? 0 : strlen(mount->top);
    if (strncmp(group, mount->top, hidden) != 0 || (group[hidden] && group[hidden] != '/'))
        return;
    char folder[PATH_MAX];
    if (snprintf(folder, sizeof folder, "%s%s", mount->folder, group + hidden) >= PATH_MAX)
        return;
    char *below = folder + strlen(mount->folder);
    for (char *end = below + strlen(below); end; end = strrchr(below, '/')) {
        *end = '\0';
        tighten(limits, folder);
    }
}

/* Each line of `groups` is NUMBER:CONTROLLERS:GROUP, and that of version 2 has no controllers. */
static void tighten_in(ql_group_limits *limits, const hierarchy *mount, FILE *groups) {
    char *line = NULL;
    rewind(groups);
    for (size_t capacity = 0; getline(&line, &capacity, groups) > 0;) {
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        if (!rest)
            continue;
        const char *first = strsep(&controllers, ",");
        if (mount->options ? *first && lists(mount->options, first) : !*first)
            tighten_along(limits, mount, strsep(&rest, "\n"));
    }
    free(line);
}

ql_group_limits ql_control_group_read(const char *membership, const char *mounts) {
    ql_group_limits limits = {INFINITY, INFINITY};
    FILE *groups = fopen(membership, "re"), *table = fopen(mounts, "re");
    char *line = NULL;
    hierarchy mount;
    for (size_t capacity = 0; groups && table && getline(&line, &capacity, table) > 0;)
        if (read_mount(line, &mount))
            tighten_in(&limits, &mount, groups);
    free(line);
    if (groups)
        fclose(groups);
    if (table)
        fclose(table);
    return limits;
}

static ql_group_limits own_limits;

static void read_own_limits(void) {
    own_limits = ql_control_group_read("/proc/self/cgroup", "/proc/self/mountinfo");
}

ql_group_limits ql_control_group_limits(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_own_limits);
    return own_limits;
}
