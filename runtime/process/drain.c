#include "process/group.h"

#include <quadlink/internal/drain.h>
#include <time.h>

static void note_survivor(ql_process *member, void *found) {
    (void)member;
    *(bool *)found = true;
}

/* It polls, because a nested group's owner may free it at any moment, and with it the point to wait at. */
void ql_group_drain(ql_group *group) {
    while (group) {
        bool found = false;
        ql_group_visit(group, note_survivor, &found);
        if (!found)
            return;
        ql_group_cancel(group);
        ql_yield();
        nanosleep(&(struct timespec){.tv_nsec = 100 * QL_MICROSECOND}, NULL);
    }
}
