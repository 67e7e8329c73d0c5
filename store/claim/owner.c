#include "claim/owner.h"

#include <quadlink/internal/descriptors.h>
#include <quadlink/internal/files.h>

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define UNKNOWN "unknown"

/* ---- Files ---- */

ql_status ql_epoch_path(char path[PATH_MAX], const char *folder, uint64_t epoch, const char *name) {
    if (snprintf(path, PATH_MAX, "%s/" QL_OWNER_FOLDER "/%" PRIu64 "%s%s", folder, epoch, *name ? "/" : "",
                 name) >= PATH_MAX)
        return ql_fail(QL_INVALID, "the run folder's path is too long; choose a shorter one");
    return QL_OK;
}

bool ql_errno_says_gone(void) {
    return errno == ENOENT || errno == ENOTDIR || errno == ESTALE;
}

ql_status ql_epochs_list(const char *folder, ql_epochs *epochs) {
    char path[PATH_MAX];
    *epochs = (ql_epochs){0};
    QL_TRY(ql_epoch_path(path, folder, 0, ""));
    *strrchr(path, '/') = '\0';
    DIR *listing = opendir(path);
    if (!listing)
        return ql_errno_says_gone() ? QL_OK : ql_fail(QL_SYSTEM, "cannot read %s: %m", path);
    for (const struct dirent *entry; (entry = readdir(listing));) {
        char *end;
        uint64_t epoch = strtoull(entry->d_name, &end, 10);
        if (*end || entry->d_name[0] < '1' || epoch > INT64_MAX)
            continue;
        epochs->first = epochs->first && epochs->first < epoch ? epochs->first : epoch;
        epochs->last = epochs->last > epoch ? epochs->last : epoch;
    }
    closedir(listing);
    return QL_OK;
}

bool ql_stat_afresh(const char *path, struct stat *facts) {
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    bool known = descriptor >= 0 && fstat(descriptor, facts) == 0;
    int cause = errno;
    ql_close_descriptor(&descriptor);
    errno = cause;
    return known;
}

void ql_pause_ms(int milliseconds) {
    struct timespec left = {milliseconds / 1000, milliseconds % 1000 * 1000000L};
    while (nanosleep(&left, &left) != 0 && errno == EINTR)
        continue;
}

/* The text is "" if the file cannot be read. */
static void read_start(const char *path, char *text, size_t room) {
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    ssize_t size = descriptor < 0 ? 0 : read(descriptor, text, room - 1);
    text[size > 0 ? size : 0] = '\0';
    ql_close_descriptor(&descriptor);
}

/* ---- Who a root is ---- */

ql_owner ql_owner_here(int descriptor) {
    ql_owner owner = {UNKNOWN, UNKNOWN, getpid(), descriptor};
    char name[sizeof owner.machine] = "", boot[37], shown[16] = "";
    if (gethostname(name, sizeof name - 1) == 0)
        sscanf(name, "%71s", owner.machine);
    read_start("/proc/sys/kernel/random/boot_id", boot, sizeof boot);
    /* /proc may be that of another namespace, whose numbers are not ours. */
    bool ours = readlink("/proc/self", shown, sizeof shown - 1) > 0 && strtol(shown, NULL, 10) == owner.pid;
    struct stat space;
    if (*boot && ours && stat("/proc/self/ns/pid", &space) == 0)
        snprintf(owner.system, sizeof owner.system, "%s/%ju", boot, (uintmax_t)space.st_ino);
    return owner;
}

bool ql_owner_write(const ql_owner *owner) {
    char line[256];
    int size = snprintf(line, sizeof line, "%s %s %d %d\n", owner->machine, owner->system, owner->pid,
                        owner->descriptor);
    return ql_write_whole(owner->descriptor, line, (size_t)size);
}

static ql_owner read_owner(const char *path) {
    char line[256], pid[10], descriptor[10];
    ql_owner owner = {0};
    read_start(path, line, sizeof line);
    if (sscanf(line, "%71s %79s %9[0-9] %9[0-9]", owner.machine, owner.system, pid, descriptor) != 4)
        return (ql_owner){UNKNOWN, UNKNOWN, 0, 0};
    owner.pid = (int)strtol(pid, NULL, 10);
    owner.descriptor = (int)strtol(descriptor, NULL, 10);
    return owner;
}

/* ---- Whether it is alive ---- */

static bool is_zombie(int pid) {
    char path[64], line[256];
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    read_start(path, line, sizeof line);
    const char *name_end = strrchr(line, ')');
    return name_end && strncmp(name_end, ") Z", 3) == 0;
}

/* A root lives for as long as its process has this very file open. So a number that another process has since
 * been given does not count, and nor does a root that works in the folder of which this is a copy. */
static ql_owner_state look_at_process(const ql_owner *owner, const struct stat *file) {
    ql_owner here = ql_owner_here(-1);
    if (strcmp(here.system, UNKNOWN) == 0 || strcmp(here.system, owner->system) != 0 ||
        strcmp(here.machine, owner->machine) != 0)
        return QL_OWNER_SILENT;
    char path[64];
    struct stat held;
    snprintf(path, sizeof path, "/proc/%d/fd/%d", owner->pid, owner->descriptor);
    if (stat(path, &held) == 0)
        return held.st_ino == file->st_ino ? QL_OWNER_ALIVE : QL_OWNER_ENDED;
    /* Another user's process may be hidden from us, or its descriptors may. */
    bool missing = errno == ENOENT;
    bool ended = kill(owner->pid, 0) == 0 ? missing : errno == ESRCH;
    return ended || is_zombie(owner->pid) ? QL_OWNER_ENDED : QL_OWNER_SILENT;
}

static void announce_wait(const char *folder, const ql_owner *owner, const ql_claim_wait *wait) {
    char line[512];
    snprintf(line, sizeof line,
             "%.200s was in use on %s; waiting up to %d s for a sign that that run is alive", folder,
             owner->machine, QL_SILENCE_SECONDS);
    if (wait->say)
        wait->say(line, wait->context);
}

/* Looks are counted, and not seconds, so that time for which we were stopped ourselves is not taken for
 * silence. */
ql_status ql_owner_judge(const char *folder, uint64_t epoch, const ql_claim_wait *wait, ql_owner *owner,
                         ql_owner_state *state) {
    enum { LOOKS_A_SECOND = 10 };
    char path[PATH_MAX];
    QL_TRY(ql_epoch_path(path, folder, epoch, QL_ROOT_FILE));
    *owner = read_owner(path);
    *state = QL_OWNER_SILENT;
    struct stat first = {0}, latest;
    int looks = (wait->standby_ms ? wait->standby_ms : QL_SILENCE_SECONDS * 1000) * LOOKS_A_SECOND / 1000;
    for (int look = 0; *state == QL_OWNER_SILENT && look <= looks; look++) {
        if (look > 0 && wait->interrupted && atomic_load(wait->interrupted))
            return ql_fail(QL_CANCELLED, "interrupted while waiting for %s", folder);
        if (look == LOOKS_A_SECOND && !wait->standby_ms)
            announce_wait(folder, owner, wait);
        if (look > 0)
            ql_pause_ms(1000 / LOOKS_A_SECOND);
        if (!ql_stat_afresh(path, look ? &latest : &first)) {
            *state = QL_OWNER_ENDED;
            return ql_errno_says_gone() ? QL_OK : ql_fail(QL_SYSTEM, "cannot read %s: %m", path);
        }
        ql_owner_state seen = look == 0 ? look_at_process(owner, &first) : QL_OWNER_SILENT;
        if (look == 0)
            *state = seen == QL_OWNER_ALIVE && wait->standby_ms ? QL_OWNER_SILENT : seen;
        else if (latest.st_mtim.tv_sec != first.st_mtim.tv_sec ||
                 latest.st_mtim.tv_nsec != first.st_mtim.tv_nsec)
            *state = QL_OWNER_ALIVE;
    }
    return QL_OK;
}

ql_status ql_root_look(const char *folder, ql_root_sighting *root, ql_writer *posted) {
    enum { SILENCE_MS = 2000, POSTED_LIMIT = 1 << 28 };
    *root = (ql_root_sighting){.state = QL_ROOT_NONE};
    ql_epochs epochs;
    QL_TRY(ql_epochs_list(folder, &epochs));
    if (!epochs.last)
        return QL_OK;
    ql_owner owner;
    ql_owner_state state;
    QL_TRY(ql_owner_judge(folder, epochs.last, &(ql_claim_wait){.standby_ms = SILENCE_MS}, &owner, &state));
    root->state = state == QL_OWNER_ALIVE    ? QL_ROOT_ALIVE
                  : state == QL_OWNER_SILENT ? QL_ROOT_SILENT
                                             : QL_ROOT_DEAD;
    root->pid = owner.pid;
    snprintf(root->machine, sizeof root->machine, "%s", owner.machine);
    char path[PATH_MAX];
    QL_TRY(ql_epoch_path(path, folder, epochs.last, QL_POSTED_FILE));
    ql_status status = ql_file_read(path, POSTED_LIMIT, posted);
    if (status != QL_INVALID || access(path, F_OK) == 0 || !ql_errno_says_gone())
        return status;
    /* Either it has yet to post, or it has ended just now. */
    QL_TRY(ql_epoch_path(path, folder, epochs.last, QL_ROOT_FILE));
    root->state = access(path, F_OK) == 0 ? root->state : QL_ROOT_DEAD;
    return QL_OK;
}
