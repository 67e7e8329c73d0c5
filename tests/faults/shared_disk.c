#include "shared_disk.h"
#include "wrap.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_DESCRIPTORS = 256, NOBODY = -1 };

const char *const root_folders[ROOTS] = {"root0", "root1", "root2"};

static shared_disk_plan disk; /* all zero outside a schedule */
static int owners[MOST_DESCRIPTORS];

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *position) {
    (void)facts, (void)kind, (void)position;
    return remove(path);
}

void shared_disk_start(shared_disk_plan plan) {
    (void)nftw(RUN_FOLDER, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    if (mkdir(RUN_FOLDER, 0777) != 0)
        abort();
    for (int root = 0; root < ROOTS; root++)
        if (symlink(RUN_FOLDER, root_folders[root]) != 0 && errno != EEXIST)
            abort();
    disk = plan;
}

void shared_disk_stop(void) {
    disk = (shared_disk_plan){0};
}

/* ---- Changes ---- */

static int root_of(const char *path) {
    return strncmp(path, "root", 4) == 0 ? path[4] - '0' : NOBODY;
}

static void delay(int root) {
    if (!disk.rolls || root == NOBODY)
        return;
    ql_time most = roll_one_in(disk.rolls, 100) ? disk.longest : disk.usual;
    if (most > 0)
        (void)ql_sleep((ql_time)(roll_share(disk.rolls) * (double)most));
    disk.before_change(root);
}

static void delay_on(int descriptor) {
    delay(descriptor >= 0 && descriptor < MOST_DESCRIPTORS ? owners[descriptor] : NOBODY);
}

STAND_IN(int, open, const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    delay(flags & O_CREAT ? root_of(path) : NOBODY);
    int descriptor = real_open(path, flags, mode);
    if (descriptor >= 0 && descriptor < MOST_DESCRIPTORS)
        owners[descriptor] = root_of(path);
    return descriptor;
}

STAND_IN(FILE *, fopen, const char *path, const char *mode) {
    delay(*mode != 'r' ? root_of(path) : NOBODY);
    return real_fopen(path, mode);
}

STAND_IN(ssize_t, pwrite, int descriptor, const void *data, size_t size, off_t offset) {
    delay_on(descriptor);
    return real_pwrite(descriptor, data, size, offset);
}

STAND_IN(int, ftruncate, int descriptor, off_t size) {
    delay_on(descriptor);
    return real_ftruncate(descriptor, size);
}

STAND_IN(int, fsync, int descriptor) {
    delay_on(descriptor);
    return 0;
}

STAND_IN(int, fdatasync, int descriptor) {
    delay_on(descriptor);
    return 0;
}

STAND_IN(int, rename, const char *from, const char *to) {
    delay(root_of(from));
    return real_rename(from, to);
}

STAND_IN(int, mkdir, const char *path, mode_t mode) {
    delay(strchr(path, '/') ? root_of(path) : NOBODY);
    return real_mkdir(path, mode);
}

STAND_IN(int, unlink, const char *path) {
    delay(root_of(path));
    return real_unlink(path);
}

STAND_IN(int, rmdir, const char *path) {
    delay(root_of(path));
    return real_rmdir(path);
}

/* ---- The claim's heartbeat, and waiting for it ---- */

STAND_IN(int, futimens, int descriptor, const struct timespec times[2]) {
    if (!disk.rolls)
        return real_futimens(descriptor, times);
    delay_on(descriptor);
    struct timespec now = {ql_now() / QL_SECOND, ql_now() % QL_SECOND};
    return real_futimens(descriptor, (struct timespec[]){now, now});
}

STAND_IN(int, nanosleep, const struct timespec *time, struct timespec *left) {
    if (!disk.rolls)
        return real_nanosleep(time, left);
    (void)ql_sleep(time->tv_sec * QL_SECOND + time->tv_nsec);
    return 0;
}

STAND_IN(int, pthread_cond_timedwait, pthread_cond_t *condition, pthread_mutex_t *lock,
         const struct timespec *deadline) {
    if (!disk.rolls)
        return real_pthread_cond_timedwait(condition, lock, deadline);
    pthread_mutex_unlock(lock);
    (void)ql_sleep(250 * QL_MILLISECOND);
    pthread_mutex_lock(lock);
    return ETIMEDOUT;
}

typedef struct {
    ql_group *group;
    void *(*body)(void *);
    void *arg;
} pretend_thread;

static void run_thread(void *arg) {
    const pretend_thread *thread = arg;
    thread->body(thread->arg);
}

STAND_IN(int, pthread_create, pthread_t *id, const pthread_attr_t *attributes, void *(*body)(void *),
         void *arg) {
    if (!disk.rolls)
        return real_pthread_create(id, attributes, body, arg);
    pretend_thread *thread = malloc(sizeof *thread);
    if (!thread)
        return ENOMEM;
    *thread = (pretend_thread){ql_group_new(), body, arg};
    *id = (pthread_t)thread;
    return ql_spawn(thread->group, "heartbeat", run_thread, thread) == QL_OK ? 0 : EAGAIN;
}

STAND_IN(int, pthread_join, pthread_t id, void **result) {
    if (!disk.rolls)
        return real_pthread_join(id, result);
    pretend_thread *thread = (pretend_thread *)id; /* NOLINT(performance-no-int-to-ptr) */
    ql_group_join(thread->group);
    ql_group_free(thread->group);
    free(thread);
    return 0;
}

/* A blocking call may not sleep on the virtual clock, so these become plain calls. */
STAND_IN(ql_status, ql_blocking, void (*call)(void *), void *arg) {
    call(arg);
    return QL_OK;
}

STAND_IN(ql_status, ql_compute_on_own_thread, void (*call)(void *), void *arg) {
    call(arg);
    return QL_OK;
}

STAND_IN(ql_time, ql_real_now, void) {
    return disk.rolls ? ql_now() : real_ql_real_now();
}
