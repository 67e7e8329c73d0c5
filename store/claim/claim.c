#include "claim/owner.h"
#include "claim/requests.h"

#include <quadlink/internal/descriptors.h>
#include <quadlink/internal/files.h>
#include <quadlink/internal/tree.h>

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

struct ql_claim {
    char folder[PATH_MAX], owners[PATH_MAX];
    char place[PATH_MAX],
        root[PATH_MAX]; /* this claim's own folder, and the file in it; "" until they exist */
    int descriptor;     /* of that file */
    int lock_descriptor;
    ino_t root_inode, folder_inode, lock_inode;
    bool is_standby;
    atomic_bool lost, has_requests;

    /* The heartbeat has a thread of its own, so that it goes on however busy the root is. */
    pthread_t thread;
    bool beats;
    pthread_mutex_t lock; /* guards `ending` */
    pthread_cond_t wake;
    bool ending;
};

/* ---- Holding it ---- */

/* An error that may pass, such as a lack of descriptors, does not lose the claim. */
static bool is_lost(ql_claim *self) {
    struct stat facts;
    if (!self->lost &&
        (ql_stat_afresh(self->root, &facts) ? facts.st_ino != self->root_inode : ql_errno_says_gone()))
        self->lost = true;
    return self->lost;
}

/* A successor leaves a new lock file in the same folder. */
static bool has_successor(const ql_claim *claim) {
    char lock[PATH_MAX];
    struct stat facts;
    return ql_stat_afresh(claim->folder, &facts) && facts.st_ino == claim->folder_inode &&
           ql_path_join(lock, claim->folder, QL_LOCK_FILE) == QL_OK && ql_stat_afresh(lock, &facts) &&
           facts.st_ino != claim->lock_inode;
}

bool ql_claim_was_taken_over(ql_claim *claim) {
    return claim && is_lost(claim) && has_successor(claim);
}

ql_status ql_claim_check(const ql_claim *claim) {
    if (!claim || !claim->lost)
        return QL_OK;
    if (has_successor(claim))
        return ql_fail(QL_FAILED,
                       "another run has taken over %s, since this one gave no sign of life; the folder holds "
                       "that run's work, and this result is not saved",
                       claim->folder);
    return ql_fail(
        QL_FAILED,
        "the run folder %s was deleted, moved or replaced during the run, so this result is not saved; if "
        "you still have the folder, resume it where it is now, and otherwise start a new run",
        claim->folder);
}

ql_status ql_claim_verify(ql_claim *claim) {
    return claim && is_lost(claim) ? ql_claim_check(claim) : QL_OK;
}

ql_status ql_claim_replace(ql_claim *claim, unsigned mode, const char *path, const void *data, size_t size) {
    char draft[PATH_MAX];
    QL_TRY(ql_claim_verify(claim));
    QL_TRY(claim ? ql_path_join(draft, claim->place, "draft") : QL_OK);
    ql_status status = ql_file_replace_via(claim ? draft : path, mode, path, data, size);
    return status != QL_OK && claim && is_lost(claim) ? ql_claim_check(claim) : status;
}

ql_status ql_claim_remove(ql_claim *claim, const char *path) {
    char aside[PATH_MAX];
    struct stat facts;
    QL_TRY(ql_claim_verify(claim));
    QL_TRY(claim ? ql_path_join(aside, claim->place, "removed") : QL_OK);
    /* unlink refuses a folder, which rename would take away. */
    bool moves = claim && (lstat(path, &facts) != 0 || !S_ISDIR(facts.st_mode));
    if (moves ? rename(path, aside) == 0 && unlink(aside) == 0 : unlink(path) == 0)
        return QL_OK;
    return errno == ENOENT ? ql_claim_verify(claim)
                           : ql_fail(QL_SYSTEM, "%s: cannot remove the file: %m", path);
}

void ql_claim_replace_quickly(ql_claim *claim, const char *path, const void *text, size_t size) {
    char draft[PATH_MAX];
    if (is_lost(claim) || ql_path_join(draft, claim->place, "quick-draft") != QL_OK)
        return;
    int descriptor = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return;
    bool is_whole = ql_write_whole(descriptor, text, size);
    if (close(descriptor) == 0 && is_whole)
        rename(draft, path);
}

void ql_claim_post(ql_claim *claim, const void *text, size_t size) {
    char path[PATH_MAX];
    if (ql_path_join(path, claim->place, QL_POSTED_FILE) == QL_OK)
        ql_claim_replace_quickly(claim, path, text, size);
}

ql_status ql_claim_serve(ql_claim *claim, ql_request_handler *handle, void *context) {
    return claim && atomic_exchange(&claim->has_requests, false)
               ? ql_requests_answer(claim->place, handle, context)
               : QL_OK;
}

static bool await_next_beat(ql_claim *self) {
    struct timespec due;
    clock_gettime(CLOCK_MONOTONIC, &due);
    long nanoseconds = due.tv_nsec + QL_BEAT_MS * 1000000L;
    due = (struct timespec){due.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
    pthread_mutex_lock(&self->lock);
    while (!self->ending && pthread_cond_timedwait(&self->wake, &self->lock, &due) == 0)
        continue;
    bool goes_on = !self->ending;
    pthread_mutex_unlock(&self->lock);
    return goes_on;
}

static void *beat(void *argument) {
    ql_claim *self = argument;
    while (await_next_beat(self) && !is_lost(self)) {
        futimens(self->descriptor, NULL);
        if (ql_requests_are_waiting(self->place))
            self->has_requests = true;
    }
    return NULL;
}

/* The thread takes no signal, so that those of the program that embeds us go where they did. */
static ql_status start_beating(ql_claim *self) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(&self->thread, NULL, beat, self);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    self->beats = error == 0;
    return self->beats ? QL_OK : ql_fail(QL_SYSTEM, "cannot start a thread: %s", strerror(error));
}

/* ---- Taking it ---- */

static ql_status refuse(const ql_claim *self, const ql_owner *owner) {
    if (self->is_standby)
        return ql_fail(QL_TIMEOUT, "%s is still in use", self->folder);
    if (!owner)
        return ql_fail(QL_INVALID, "%s is in use by a run that has just started", self->folder);
    return ql_fail(
        QL_INVALID,
        "%s is in use by a run that is still going, as process %d on %s; wait for it to end, or end it with "
        "quadlink stop",
        self->folder, owner->pid, owner->machine);
}

static ql_status cannot_claim(const ql_claim *self) {
    /* A rival that has won removes our draft. */
    int cause = errno;
    if (cause == ENOENT && access(self->folder, F_OK) == 0)
        return refuse(self, NULL);
    errno = cause;
    bool is_users_choice = errno == EACCES || errno == EROFS || errno == EPERM || errno == ENOTDIR;
    return ql_fail(is_users_choice ? QL_INVALID : QL_SYSTEM, "%s: cannot create the folder: %m",
                   self->owners);
}

/* The claim is made whole under a name of its own, so that nobody sees half of one. */
static ql_status draft(ql_claim *self) {
    static atomic_uint serial;
    ql_owner owner = ql_owner_here(-1);
    char name[32], place[PATH_MAX];
    /* A root that ends removes the folder of claims, and may do so between these two steps. */
    for (;;) {
        if (mkdir(self->owners, 0777) != 0 && errno != EEXIST)
            return cannot_claim(self);
        snprintf(name, sizeof name, "new-%d-%u", owner.pid, atomic_fetch_add(&serial, 1));
        QL_TRY(ql_path_join(place, self->owners, name));
        if (mkdir(place, 0777) == 0)
            break;
        struct stat facts;
        int cause = errno;
        if (cause != EEXIST && (cause != ENOENT || lstat(self->owners, &facts) == 0))
            return cannot_claim(self);
    }
    memcpy(self->place, place, sizeof place);
    QL_TRY(ql_path_join(self->root, place, QL_ROOT_FILE));
    self->descriptor = owner.descriptor = open(self->root, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    struct stat root, folder;
    if (self->descriptor < 0 || !ql_owner_write(&owner) || fstat(self->descriptor, &root) != 0 ||
        stat(self->folder, &folder) != 0)
        return cannot_claim(self);
    self->root_inode = root.st_ino;
    self->folder_inode = folder.st_ino;
    return QL_OK;
}

/* A folder cannot be renamed over one that holds a file. NFS may report a failure for a rename that it has
 * repeated, so the outcome is judged by what is there. */
static ql_status enter_epoch(ql_claim *self, uint64_t epoch) {
    char place[PATH_MAX], root[PATH_MAX];
    QL_TRY(ql_epoch_path(place, self->folder, epoch, ""));
    QL_TRY(ql_epoch_path(root, self->folder, epoch, QL_ROOT_FILE));
    struct stat facts;
    if (rename(self->place, place) != 0) {
        int cause = errno;
        if (!ql_stat_afresh(root, &facts) || facts.st_ino != self->root_inode) {
            errno = cause;
            return cause == ENOTEMPTY || cause == EEXIST || cause == ENOENT ? refuse(self, NULL)
                                                                            : cannot_claim(self);
        }
    }
    memcpy(self->place, place, sizeof place);
    memcpy(self->root, root, sizeof root);
    return QL_OK;
}

/* Gives the name to a copy, so that whoever has the file open no longer writes to the folder. */
static ql_status replace_by_copy(const ql_claim *self, const char *name) {
    char path[PATH_MAX], temporary[PATH_MAX];
    QL_TRY(ql_path_join(path, self->folder, name));
    QL_TRY(ql_path_join(temporary, self->place, name));
    struct stat facts;
    if (!ql_stat_afresh(path, &facts) && ql_errno_says_gone())
        return QL_OK;
    if (ql_file_copy(path, temporary, true) && rename(temporary, path) == 0)
        return QL_OK;
    return ql_fail(QL_SYSTEM, "%s: cannot take the file over from the earlier run: %m", path);
}

/* The earlier claim's folder stays for now, so that if we die meanwhile, the next root knows to do this
 * again. */
static ql_status shut_out(const ql_claim *self, ql_epochs earlier, bool may_thaw, const char *const *logs) {
    enum { MOST_LEFT_OVER = 1000 };
    char path[PATH_MAX];
    for (uint64_t epoch = earlier.last; epoch >= earlier.first && earlier.last - epoch < MOST_LEFT_OVER;
         epoch--) {
        QL_TRY(ql_epoch_path(path, self->folder, epoch, QL_ROOT_FILE));
        if (unlink(path) != 0 && !ql_errno_says_gone())
            return ql_fail(QL_SYSTEM, "%s: cannot remove the file: %m", path);
    }
    QL_TRY(replace_by_copy(self, QL_LOCK_FILE));
    for (; may_thaw && *logs; logs++)
        QL_TRY(replace_by_copy(self, *logs));
    return QL_OK;
}

/* A root that was frozen here may find a later claim than its own. */
static void remove_earlier_claims(const ql_claim *self, uint64_t epoch) {
    DIR *listing = opendir(self->owners);
    if (!listing)
        return;
    char path[PATH_MAX];
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (entry->d_name[0] != '.' && strtoull(entry->d_name, NULL, 10) < epoch &&
            ql_path_join(path, self->owners, entry->d_name) == QL_OK)
            ql_tree_remove(path);
    closedir(listing);
}

/* A run of release 0.1.0 makes no claim, and is known only by its lock. */
static ql_status take_lock(ql_claim *self, bool had_claim) {
    char path[PATH_MAX];
    struct stat facts;
    QL_TRY(ql_path_join(path, self->folder, QL_LOCK_FILE));
    self->lock_descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (self->lock_descriptor < 0 || fstat(self->lock_descriptor, &facts) != 0)
        return ql_fail(errno == ENOSPC || errno == EDQUOT ? QL_SYSTEM : QL_INVALID,
                       "%s: cannot create the file: %m", path);
    self->lock_inode = facts.st_ino;
    if (flock(self->lock_descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK || had_claim)
        return QL_OK;
    return ql_fail(
        QL_INVALID,
        "%s is in use by a program that has locked %s, such as an earlier release; wait for it to end, or "
        "delete that file if its machine has died",
        self->folder, path);
}

static ql_status take(ql_claim *self, const char *const *logs, const ql_claim_wait *wait) {
    ql_epochs earlier, now;
    QL_TRY(ql_epochs_list(self->folder, &earlier));
    if ((self->is_standby = wait->standby_ms > 0) && !earlier.last)
        return ql_fail(QL_CLOSED, "no run is going in %s", self->folder);
    ql_owner owner;
    ql_owner_state state = QL_OWNER_ENDED;
    QL_TRY(earlier.last ? ql_owner_judge(self->folder, earlier.last, wait, &owner, &state) : QL_OK);
    if (state == QL_OWNER_ALIVE)
        return refuse(self, &owner);
    QL_TRY(draft(self));
    QL_TRY(enter_epoch(self, earlier.last + 1));
    /* Whole runs may have come and gone since the first look, and their epochs be in use again. */
    QL_TRY(ql_epochs_list(self->folder, &now));
    if (now.last != earlier.last + 1 || now.first < earlier.first)
        return refuse(self, NULL);
    QL_TRY(start_beating(self));
    if (earlier.last && state == QL_OWNER_ENDED)
        QL_TRY(ql_owner_judge(self->folder, earlier.last, wait, &owner, &state));
    if (state == QL_OWNER_ALIVE)
        return refuse(self, &owner);
    if (earlier.last)
        QL_TRY(shut_out(self, earlier, state == QL_OWNER_SILENT || earlier.first != earlier.last, logs));
    remove_earlier_claims(self, earlier.last + 1);
    return take_lock(self, earlier.last);
}

ql_status ql_claim_take(const char *folder, const char *const *logs, const ql_claim_wait *wait,
                        ql_claim **claim) {
    ql_claim *self = *claim = calloc(1, sizeof *self);
    if (!self)
        return ql_out_of_memory();
    self->descriptor = self->lock_descriptor = -1;
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&self->wake, &monotonic);
    pthread_condattr_destroy(&monotonic);
    pthread_mutex_init(&self->lock, NULL);
    QL_TRY(ql_path_join(self->folder, folder, ""));
    QL_TRY(ql_path_join(self->owners, folder, QL_OWNER_FOLDER));
    return take(self, logs, wait ? wait : &(ql_claim_wait){0});
}

void ql_claim_free(ql_claim *claim) {
    if (!claim)
        return;
    pthread_mutex_lock(&claim->lock);
    claim->ending = true;
    pthread_cond_signal(&claim->wake);
    pthread_mutex_unlock(&claim->lock);
    if (claim->beats)
        pthread_join(claim->thread, NULL);
    bool lost = claim->root_inode && is_lost(claim);
    if (!lost && claim->beats)
        ql_requests_await_senders(claim->place);
    ql_close_descriptor(&claim->lock_descriptor);
    ql_close_descriptor(&claim->descriptor);
    if (!lost && claim->place[0])
        ql_tree_remove(claim->place);
    if (!lost && claim->owners[0])
        rmdir(claim->owners);
    pthread_cond_destroy(&claim->wake);
    pthread_mutex_destroy(&claim->lock);
    free(claim);
}
