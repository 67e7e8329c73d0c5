/* The real disk, with faults. A "write" here is any call that changes a file or a folder, or waits for one to
 * be stored. Nothing really waits, so a run takes no longer than its computing. */
#ifndef TESTS_FAULTS_DISK_H
#define TESTS_FAULTS_DISK_H

#include "support/property.h"

/* The run folder of every test, within its scratch folder. */
#define RUN_FOLDER "run"

typedef enum {
    DISK_ERROR, /* that one write fails with EIO */
    DISK_SHORT, /* it takes only half of its bytes, which is no error */
    DISK_FULL,  /* it takes half, and from then on whatever needs room fails with ENOSPC */
    DISK_DEAD   /* it takes half, and then nothing changes any more, as if the program had been killed */
} disk_fault;

/* The fault strikes the nth write from now, counting from 1. */
void disk_fail_at(uint64_t nth, disk_fault fault);
/* DISK_DEAD, from this moment. */
void disk_die(void);
bool disk_has_failed(void);
/* Ends the fault or calls it off, and tells whether it had struck. */
bool disk_mend(void);

/* Whether any file or folder has changed since the last call. */
bool disk_was_changed(void);

/* Cuts each file that a run appends to at some byte after those that were synced. */
void disk_lose_unsynced(dice *rolls);
void remove_run_folder(void);

#endif
