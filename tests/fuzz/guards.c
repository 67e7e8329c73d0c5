/* Whatever an input names, a target must not start a program, open a socket, or touch a file outside its
 * folder. An attempt is a fault, except that a file to be read is merely not found. */
#include "harness.h"

#include <quadlink/internal/files.h>

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zmq.h>

#define FORBIDDEN(what) fail_check(what, __FILE__, __LINE__)

STAND_IN(fork);
pid_t stand_in_fork(void) {
    FORBIDDEN("no process is started");
}

STAND_IN(posix_spawn);
int stand_in_posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                         const posix_spawnattr_t *attributes, char *const arguments[],
                         char *const variables[]) {
    (void)pid, (void)path, (void)actions, (void)attributes, (void)arguments, (void)variables;
    FORBIDDEN("no process is started");
}

STAND_IN(socket);
int stand_in_socket(int domain, int type, int protocol) {
    (void)domain, (void)type, (void)protocol;
    FORBIDDEN("no socket is opened");
}

/* The product makes this before it looks up any address. */
STAND_IN(zmq_ctx_new);
void *stand_in_zmq_ctx_new(void) {
    FORBIDDEN("no socket is opened");
}

/* No target makes a symbolic link, so the path's text decides. */
static bool is_allowed(const char *path) {
    const char *folder = target_folder();
    if (!folder)
        return true;
    size_t length = strlen(folder);
    if (strncmp(path, folder, length) == 0 && (path[length] == '/' || !path[length]))
        path += length + strspn(path + length, "/");
    return !*path || ql_path_stays_inside(path);
}

STAND_IN(open);
REAL(open);
int stand_in_open(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    if (is_allowed(path))
        return real_open(path, flags, mode);
    CHECK(!(flags & (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC)));
    errno = ENOENT;
    return -1;
}

STAND_IN(fopen);
REAL(fopen);
FILE *stand_in_fopen(const char *path, const char *mode) {
    /* So libFuzzer saves a fault. The product's modes all have an "e". */
    bool saves_fault = strcmp(mode, "wb") == 0;
    if (saves_fault || is_allowed(path))
        return real_fopen(path, mode);
    CHECK(!strpbrk(mode, "wa+"));
    errno = ENOENT;
    return NULL;
}

STAND_IN(mkdir);
REAL(mkdir);
int stand_in_mkdir(const char *path, mode_t mode) {
    CHECK(is_allowed(path));
    return real_mkdir(path, mode);
}

STAND_IN(rename);
REAL(rename);
int stand_in_rename(const char *from, const char *to) {
    CHECK(is_allowed(from) && is_allowed(to));
    return real_rename(from, to);
}

STAND_IN(unlink);
REAL(unlink);
int stand_in_unlink(const char *path) {
    CHECK(is_allowed(path));
    return real_unlink(path);
}
