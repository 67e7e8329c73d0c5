#include "program/folder.h"

#include "program/sharing.h"

#include <quadlink/internal/pace.h>
#include <quadlink/internal/tree.h>

#include <time.h>

/* A worker may answer in microseconds, so its folder gets no more than this share of the time. */
enum { TIMES_THE_COST = 50 };
/* All the nodes that share a core get about this share of it for tending their mirrors. */
enum { TIMES_THE_COST_IN_A_CROWD = 200 };

/* Whether the code takes a lock that `sharing` does not account for. A lock on a copy would exclude nobody.
 */
static bool has_unknown_locks(const ql_mentions *mentions, const ql_shared_files *sharing) {
    static const char *const calls[] = {"fcntl.flock", "fcntl.lockf", "FileLock", "filelock.FileLock"};
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
        if (ql_mentions_name_with(mentions, calls[i], (const char *const[]){calls[i], NULL}))
            return true;
    if (!sharing->locks && !ql_mentions_name_with(mentions, "flock", (const char *const[]){"flock", NULL}))
        return false;
    size_t mentioned = 0;
    for (const char *at = ql_writer_text(&mentions->code); (at = strstr(at, "flock")); at++)
        mentioned++;
    return sharing->guards_unknown || mentioned > sharing->locks;
}

ql_status ql_job_folder_open(ql_job_folder *folder, const char *path, const char *command,
                             const ql_bundle *files) {
    if (!realpath(path, folder->path))
        QL_TRY(ql_path_join(folder->path, "", path));
    if (!(folder->watch = ql_watch_new(folder->path)))
        return ql_out_of_memory();
    folder->mirrored = false;
    folder->contested[0] = '\0';
    if (!command)
        return QL_OK;
    QL_TRY(files ? QL_OK : ql_mentions_read(&folder->mentions, command, folder->path));
    ql_shared_files sharing;
    ql_status status = ql_shared_files_read(&sharing, command, folder->path, files);
    folder->mentions.guarded = sharing.guarded;
    folder->mirrored = !files && (folder->detached || !has_unknown_locks(&folder->mentions, &sharing));
    memcpy(folder->contested, files || folder->mirrored ? sharing.fixed : folder->path, PATH_MAX);
    return status;
}

void ql_job_folder_clear(ql_job_folder *folder) {
    ql_mentions_clear(&folder->mentions);
    ql_watch_free(folder->watch);
    folder->watch = NULL;
}

ql_status ql_node_folder_begin(ql_node_folder *node, const ql_job_folder *folder, const char *home) {
    if (node->mirror && !ql_mirror_is_intact(node->mirror)) {
        ql_mirror_free(node->mirror);
        node->mirror = NULL;
    }
    if (folder->mirrored && !node->mirror)
        QL_TRY(ql_mirror_new(folder->path, home, &folder->mentions, folder->watch, &node->mirror));
    if (node->mirror && folder->detached)
        ql_mirror_detach(node->mirror);
    QL_TRY(folder->watch ? ql_watch_verify(folder->watch) : QL_OK);
    QL_TRY(node->mirror ? ql_mirror_begin(node->mirror) : QL_OK);
    node->begun_ns = ql_real_now();
    node->tend_ns = node->begun_ns + 100 * QL_MILLISECOND;
    node->settle_ns = 0;
    return QL_OK;
}

static int64_t next_time(int64_t start_ns, int64_t least_ns) {
    int64_t now = ql_real_now(), wait_ns = TIMES_THE_COST * (now - start_ns);
    return now + (wait_ns > least_ns ? wait_ns : least_ns);
}

static int64_t processor_time_ns(void) {
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return used.tv_sec * QL_SECOND + used.tv_nsec;
}

/* Less and less often, since the job's folder may be on a disk that thousands of nodes share. */
void ql_node_folder_tend(ql_node_folder *node, int64_t crowding) {
    const int64_t least_ns = 50 * QL_MILLISECOND, most_ns = 10 * QL_SECOND;
    int64_t start_ns = node->mirror ? ql_real_now() : 0;
    if (!node->mirror || start_ns < node->tend_ns)
        return;
    int64_t used_ns = processor_time_ns();
    ql_mirror_tend(node->mirror);
    int64_t by_cost_ns = TIMES_THE_COST_IN_A_CROWD * (crowding - 1) * (processor_time_ns() - used_ns),
            by_age_ns = least_ns + (start_ns - node->begun_ns) / 10,
            wait_ns = by_cost_ns > by_age_ns ? by_cost_ns : by_age_ns;
    node->tend_ns = next_time(start_ns, wait_ns < most_ns ? wait_ns : most_ns);
}

ql_status ql_node_folder_settle(ql_node_folder *node, const ql_job_folder *folder, ql_mirror_outcome outcome,
                                bool *again) {
    int64_t start_ns = ql_real_now();
    *again = false;
    if (outcome.running && !outcome.missed && start_ns < node->settle_ns)
        return QL_OK;
    QL_TRY(node->mirror ? ql_mirror_settle(node->mirror, outcome, again) : QL_OK);
    QL_TRY(folder->watch ? ql_watch_verify(folder->watch) : QL_OK);
    /* But what it writes is published before its answer, so that a kill cannot part the two. */
    node->settle_ns = node->mirror && ql_mirror_is_written(node->mirror) ? 0 : next_time(start_ns, 0);
    return QL_OK;
}
