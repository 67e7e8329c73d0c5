#include "launch/launchers/launcher.h"

#include <quadlink/internal/launch.h>

#include <ctype.h>

/* Inside an allocation mpirun starts its daemons with srun, so its ranks see both, and it must come first. */
static const ql_launcher *const launchers[] = {&ql_launcher_local, &ql_launcher_ssh,   &ql_launcher_open_mpi,
                                               &ql_launcher_hydra, &ql_launcher_slurm, NULL};

static const char *own_request = "";
static void (*root_watcher)(const char *folder, bool has_root);

const ql_launcher *ql_launcher_for(const ql_listed_host *host) {
    const ql_launcher *const *launcher = launchers;
    while (*launcher && !((*launcher)->reaches && (*launcher)->reaches(host)))
        launcher++;
    return *launcher;
}

bool ql_step_find(ql_step *step) {
    for (const ql_launcher *const *launcher = launchers; *launcher; launcher++) {
        *step = (ql_step){.request = own_request};
        if (!(*launcher)->find_step || !(*launcher)->find_step(step))
            continue;
        for (char *at = step->name; *at; at++)
            if (!isalnum((unsigned char)*at) && *at != '.')
                *at = '-';
        return step->size > 1 && step->rank >= 0 && step->rank < step->size;
    }
    return false;
}

void ql_launch_set_request(const char *request) {
    own_request = request;
}

void ql_launch_watch_root(void (*tell)(const char *folder, bool has_root)) {
    root_watcher = tell;
}

void ql_launch_tell_of_root(const char *folder, bool has_root) {
    if (root_watcher)
        root_watcher(folder, has_root);
}

bool ql_launch_is_task(void) {
    return ql_step_find(&(ql_step){.rank = 0});
}

bool ql_launch_kills_abruptly(void) {
    ql_step step;
    return ql_step_find(&step) && step.abrupt;
}

int ql_launch_rank(void) {
    ql_step step;
    return ql_step_find(&step) ? step.rank : 0;
}
