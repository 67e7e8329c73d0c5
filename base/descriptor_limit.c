#include <quadlink/internal/descriptor_limit.h>

#include <dirent.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/resource.h>

/* For the run folder, a host's own sockets, and links that are made while a run heals. */
enum { SPARE = 64 };

static pthread_mutex_t raising = PTHREAD_MUTEX_INITIALIZER;
/* The soft limit as we found it and as we left it, or 0 until it is raised. */
static _Atomic rlim_t given, raised;

static rlim_t count_open(rlim_t soft_limit) {
    DIR *folder = opendir("/proc/self/fd");
    if (!folder)
        return errno == EMFILE ? soft_limit : 0;
    rlim_t count = 0;
    for (const struct dirent *entry; (entry = readdir(folder));)
        count += entry->d_name[0] != '.';
    closedir(folder);
    return count - 1; /* the folder's own */
}

ql_descriptor_count ql_descriptors_count(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return (ql_descriptor_count){0};
    return (ql_descriptor_count){(uint32_t)count_open(limit.rlim_cur),
                                 limit.rlim_max < UINT32_MAX ? (uint32_t)limit.rlim_max : UINT32_MAX};
}

ql_status ql_descriptors_check(ql_descriptor_count count, size_t more, const char *who, int amount,
                               const char *thing) {
    size_t needed = count.open + more + SPARE;
    if (!count.hard_limit || needed <= count.hard_limit)
        return QL_OK;
    return ql_fail(QL_INVALID,
                   "%s needs %zu file descriptors for %d %s%s, but its hard limit is %u; raise that limit "
                   "(ulimit -Hn)%s%s%s",
                   who, needed, amount, thing, amount == 1 ? "" : "s", count.hard_limit,
                   amount > 1 ? ", or use fewer " : "", amount > 1 ? thing : "", amount > 1 ? "s" : "");
}

void ql_descriptors_allow(size_t more) {
    pthread_mutex_lock(&raising);
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        rlim_t soft = limit.rlim_cur, ample = count_open(soft) + 2 * (more + SPARE);
        limit.rlim_cur = ample < limit.rlim_max ? ample : limit.rlim_max;
        if (limit.rlim_cur > soft) {
            if (soft != raised)
                given = soft;
            raised = limit.rlim_cur;
            setrlimit(RLIMIT_NOFILE, &limit);
        }
    }
    pthread_mutex_unlock(&raising);
}

void ql_descriptors_restore_limit(pid_t child) {
    struct rlimit limit;
    if (!given || prlimit(child, RLIMIT_NOFILE, NULL, &limit) != 0 || limit.rlim_cur > raised ||
        limit.rlim_cur <= given)
        return;
    limit.rlim_cur = given;
    prlimit(child, RLIMIT_NOFILE, &limit, NULL);
}
