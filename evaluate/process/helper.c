#include "process/helper.h"

#include "process/protocol.h"

#include <quadlink/internal/descriptors.h>
#include <quadlink/internal/error.h>

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#ifndef MFD_EXEC
#define MFD_EXEC 0x10U
#endif

/* The symbols are hidden, so that two releases in one process each run their own helper. */
__asm__(".pushsection .rodata\n"
        ".globl ql_helper_image, ql_helper_image_end\n"
        ".hidden ql_helper_image, ql_helper_image_end\n"
        "ql_helper_image:\n"
        ".incbin \"" QL_HELPER_IMAGE "\"\n"
        "ql_helper_image_end:\n"
        ".popsection");
extern const char ql_helper_image[] __attribute__((visibility("hidden")));
extern const char ql_helper_image_end[] __attribute__((visibility("hidden")));

/* A file in memory that holds the helper, or -1 with errno set. Each warden gets its own, since a host may
 * close descriptors that it does not know. The number lies above those that `spawn` fills. */
static int open_image(void) {
    /* Linux may be set to need MFD_EXEC since 6.3, and refuses it before. */
    int file = memfd_create("ql-helper", MFD_CLOEXEC | MFD_EXEC);
    if (file < 0 && errno == EINVAL)
        file = memfd_create("ql-helper", MFD_CLOEXEC);
    size_t size = (uintptr_t)ql_helper_image_end - (uintptr_t)ql_helper_image;
    int image = file >= 0 && ql_write_whole(file, ql_helper_image, size)
                    ? fcntl(file, F_DUPFD_CLOEXEC, QL_WARDEN_IMAGE + 1)
                    : -1;
    int error = errno;
    ql_close_descriptor(&file);
    errno = error;
    return image;
}

/* Gives an errno, or 0. */
static int spawn(int image, int socket, pid_t *pid) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t all;
    sigfillset(&all);
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    posix_spawnattr_setsigmask(&attributes, &all);
    posix_spawnattr_setsigdefault(&attributes, &all);
    bool planned = posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO) == 0 &&
                   posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0) == 0 &&
                   posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO) == 0 &&
                   posix_spawn_file_actions_adddup2(&actions, image, QL_WARDEN_IMAGE) == 0;
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", QL_WARDEN_IMAGE);
    int error = planned ? posix_spawn(pid, path, &actions, &attributes,
                                      (char *[]){(char *)QL_WARDEN_NAME, NULL}, environ)
                        : ENOMEM;
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return error;
}

static const char *advice_for(int error) {
    if (error == EACCES || error == EPERM)
        return "; the system must allow programs to run from memory, which vm.memfd_noexec=2 forbids";
    return error == ENOENT ? "; /proc must be mounted" : "";
}

ql_status ql_helper_start_warden(int socket, pid_t *pid) {
    /* A job's commands would run with privileges that its author does not have. */
    if (getauxval(AT_SECURE))
        return ql_fail(QL_SYSTEM,
                       "a set-user-ID program, or one with file capabilities, cannot run a fitness "
                       "command, worker or library");
    int image = open_image();
    int error = image < 0 ? errno : spawn(image, socket, pid);
    ql_close_descriptor(&image);
    return error ? ql_fail(QL_SYSTEM, "cannot start a process for the fitness: %s%s", strerror(error),
                           advice_for(error))
                 : QL_OK;
}
