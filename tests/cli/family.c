#include "family.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

int adopt_orphans(void **state) {
    (void)state;
    return prctl(PR_SET_CHILD_SUBREAPER, 1);
}

void assert_no_orphans(void) {
    assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
    assert_int_equal(errno, ECHILD);
}

void await_orphans(void) {
    enum { PATIENCE_S = 60 };
    alarm(PATIENCE_S);
    while (wait(NULL) > 0)
        continue;
    alarm(0);
}

static pid_t parent_of(const char *pid) {
    char path[300], facts[512] = "";
    snprintf(path, sizeof path, "/proc/%s/stat", pid);
    FILE *file = fopen(path, "re");
    const char *name_end = file && fgets(facts, sizeof facts, file) ? strrchr(facts, ')') : NULL;
    if (file)
        fclose(file);
    return name_end ? (pid_t)strtol(name_end + strlen(") S "), NULL, 10) : 0;
}

size_t children_of(pid_t parent, pid_t *pids, size_t room) {
    DIR *processes = opendir("/proc");
    size_t count = 0;
    for (const struct dirent *entry; processes && count < room && (entry = readdir(processes));)
        if (parent_of(entry->d_name) == parent)
            pids[count++] = (pid_t)strtol(entry->d_name, NULL, 10);
    if (processes)
        closedir(processes);
    return count;
}
