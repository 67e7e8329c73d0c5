#include "process/reading.h"

#include <quadlink/internal/descriptors.h>

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef enum { BUSY, WAITING, READING_THE_PIPE } occupation;

/* The file holds the number of the call in which the process is blocked, and then the call's arguments. */
static occupation occupation_of(pid_t process, const struct stat *pipe) {
    char path[64], call[64] = "", *arguments;
    snprintf(path, sizeof path, "/proc/%d/syscall", process);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    bool known = file >= 0 && read(file, call, sizeof call - 1) > 0;
    ql_close_descriptor(&file);
    long number = strtol(call, &arguments, 10);
    if (!known || arguments == call)
        return BUSY;
    if (number != SYS_read && number != SYS_readv)
        return number == SYS_wait4 || number == SYS_waitid ? WAITING : BUSY;
    struct stat facts;
    snprintf(path, sizeof path, "/proc/%d/fd/%ld", process, strtol(arguments, NULL, 16));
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
