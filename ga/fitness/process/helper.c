#include "fitness/process/helper.h"

#include <errno.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

/* The priority puts it before the program's own constructors. */
__attribute__((constructor(101))) static void turn_aside(void) {
    bool warden = strcmp(program_invocation_name, QL_WARDEN_NAME) == 0;
    if ((!warden && strcmp(program_invocation_name, QL_LOADER_NAME) != 0) || getauxval(AT_SECURE))
        return;
    prctl(PR_SET_NAME, program_invocation_name);
    if (warden)
        ql_warden_main();
    ql_loader_main();
}

int64_t ql_machine_time(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

bool ql_read_whole(int descriptor, void *buffer, size_t size) {
    for (char *at = buffer, *end = at + size; at < end;) {
        ssize_t got = TEMP_FAILURE_RETRY(read(descriptor, at, (size_t)(end - at)));
        if (got <= 0)
            return false;
        at += got;
    }
    return true;
}

void ql_shut(int *descriptor) {
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
}
