#include "process/reading.h"

#include <quadlink/internal/descriptors.h>

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef enum { BUSY, WAITING, READING_THE_PIPE } occupation;

enum { ARGUMENT_COUNT = 6 };

static bool read_memory(pid_t process, unsigned long address, void *bytes, size_t size) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/mem", process);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    bool known = file >= 0 && pread(file, bytes, size, (off_t)address) == (ssize_t)size;
    ql_close_descriptor(&file);
    return known;
}

/* These two give the descriptor that a call waits to read, or -1. A wait that something else can end, such as
 * a timer or a socket, may be a part of the evaluation, and so gives -1 too. */
static int awaited_by_poll(pid_t process, const unsigned long *arguments, bool endless) {
    struct pollfd only;
    return endless && arguments[1] == 1 && read_memory(process, arguments[0], &only, sizeof only) ? only.fd
                                                                                                  : -1;
}

static int awaited_by_select(pid_t process, const unsigned long *arguments) {
    unsigned long set, others;
    if (arguments[0] > CHAR_BIT * sizeof set || arguments[4] ||
        !read_memory(process, arguments[1], &set, sizeof set))
        return -1;
    if (arguments[2] && (!read_memory(process, arguments[2], &others, sizeof others) || others))
        return -1;
    return __builtin_popcountl(set) == 1 ? __builtin_ctzl(set) : -1;
}

static int awaited_descriptor(pid_t process, long call, const unsigned long *arguments) {
    switch (call) {
    case SYS_read:
    case SYS_readv:
        return (int)arguments[0];
#ifdef SYS_poll /* newer processors have only the later forms */
    case SYS_poll:
        return awaited_by_poll(process, arguments, (int)arguments[2] < 0);
    case SYS_select:
#endif
    case SYS_pselect6:
        return awaited_by_select(process, arguments);
    case SYS_ppoll:
        return awaited_by_poll(process, arguments, arguments[2] == 0);
    default:
        return -1;
    }
}

/* The file holds the number of the call in which the process is blocked, and then the call's arguments. */
static occupation occupation_of(pid_t process, const struct stat *pipe) {
    char path[64], text[256] = "", *rest;
    snprintf(path, sizeof path, "/proc/%d/syscall", process);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    bool known = file >= 0 && read(file, text, sizeof text - 1) > 0;
    ql_close_descriptor(&file);
    long call = strtol(text, &rest, 10);
    if (!known || rest == text)
        return BUSY;
    unsigned long arguments[ARGUMENT_COUNT];
    for (size_t i = 0; i < ARGUMENT_COUNT; i++)
        arguments[i] = strtoul(rest, &rest, 16);
    int descriptor = awaited_descriptor(process, call, arguments);
    if (descriptor < 0)
        return call == SYS_wait4 || call == SYS_waitid ? WAITING : BUSY;
    struct stat facts;
    snprintf(path, sizeof path, "/proc/%d/fd/%d", process, descriptor);
    return stat(path, &facts) == 0 && facts.st_dev == pipe->st_dev && facts.st_ino == pipe->st_ino
               ? READING_THE_PIPE
               : WAITING;
}

bool ql_waits_to_read(pid_t program, int pipe) {
    struct stat facts;
    DIR *processes = fstat(pipe, &facts) == 0 ? opendir("/proc") : NULL;
    bool found = false, busy = false;
    for (const struct dirent *entry; processes && !busy && (entry = readdir(processes));) {
        pid_t process = (pid_t)strtol(entry->d_name, NULL, 10);
        if (process <= 0 || getpgid(process) != program)
            continue;
        occupation doing = occupation_of(process, &facts);
        found |= doing == READING_THE_PIPE;
        busy = doing == BUSY;
    }
    if (processes)
        closedir(processes);
    return found && !busy;
}
