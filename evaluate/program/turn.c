/* The lock is a file in the highest writable folder above the contested path. So the machines that share the
 * path share the lock, and a script that removes its own folder does not remove the lock. */
#include "program/turn.h"

#include <quadlink/internal/descriptors.h>
#include <quadlink/runtime.h>

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

/* A blocking flock could not be cancelled, so this tries again at growing intervals. */
static ql_status lock_in(ql_turn *turn, const char *folder, int folder_length, const char *contested) {
    enum { LONGEST_WAIT_MS = 200 };
    snprintf(turn->path, PATH_MAX, "%.*s/.quadlink-turn-%u-%016" PRIx64, folder_length, folder, geteuid(),
             (uint64_t)XXH3_64bits(contested, strlen(contested)));
    for (int tries = 0;; tries += tries < 8 * LONGEST_WAIT_MS) {
        struct stat held, named;
        turn->lock = open(turn->path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
        bool locked = turn->lock >= 0 && flock(turn->lock, LOCK_EX | LOCK_NB) == 0;
        if (!locked && errno != EWOULDBLOCK && errno != ESTALE) {
            ql_status status =
                ql_fail(QL_SYSTEM, "cannot lock %s, by which evaluations take turns: %m", turn->path);
            ql_close_descriptor(&turn->lock);
            return status;
        }
        /* The last holder may have removed the file after we opened it. */
        if (locked && fstat(turn->lock, &held) == 0 && stat(turn->path, &named) == 0 &&
            held.st_ino == named.st_ino)
            return QL_OK;
        ql_close_descriptor(&turn->lock);
        if (poll(&(struct pollfd){ql_cancel_descriptor(), POLLIN, 0}, 1, 1 + tries / 8) > 0)
            return ql_fail(QL_CANCELLED, "the evaluation was cancelled");
    }
}

ql_status ql_turn_take(ql_turn *turn, const char *contested) {
    turn->lock = -1;
    if (!*contested)
        return QL_OK;
    ql_status status = QL_SYSTEM;
    for (const char *end = contested; status == QL_SYSTEM && *end;) {
        end = strchrnul(end + 1, '/');
        status = lock_in(turn, contested, (int)(end - contested), contested);
    }
    return status == QL_SYSTEM ? lock_in(turn, "/tmp", (int)strlen("/tmp"), contested) : status;
}

void ql_turn_end(ql_turn *turn) {
    if (turn->lock >= 0)
        unlink(turn->path);
    ql_close_descriptor(&turn->lock);
}
