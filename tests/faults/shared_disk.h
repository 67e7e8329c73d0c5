/* The real disk, as several roots in one runtime on the virtual clock share it. Each change takes a while,
 * and a root can be frozen just before any. A root is known by the path that it uses, which is a link to
 * RUN_FOLDER.
 *
 * The threads and pauses of the run folder's claim become processes and sleeps, so the real claim decides who
 * may write. */
#ifndef TESTS_FAULTS_SHARED_DISK_H
#define TESTS_FAULTS_SHARED_DISK_H

#include "disk.h"

#include <quadlink/runtime.h>

enum { ROOTS = 3 };
extern const char *const root_folders[ROOTS];

typedef struct {
    dice *rolls;
    ql_time usual, longest; /* that a change takes; one in a hundred may take the second */
    /* Called before each change by that root. It may sleep. */
    void (*before_change)(int root);
} shared_disk_plan;

/* From a process: makes an empty run folder. */
void shared_disk_start(shared_disk_plan plan);
void shared_disk_stop(void);

#endif
