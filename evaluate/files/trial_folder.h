/* The folder of a trial that has steps. It holds `work`, where the steps run, and `scratch`. Between two
 * steps it is parked, so that any node of the host can take it. It gets a new path for every step, since a
 * path that lasted only while the trial stayed on one host would let the result depend on the schedule. */
#ifndef EVALUATE_FILES_TRIAL_FOLDER_H
#define EVALUATE_FILES_TRIAL_FOLDER_H

#include "files/bundle.h"
#include "files/listing.h"

#include <pthread.h>
#include <stdatomic.h>

/* A node's. All zero has no folder. */
typedef struct {
    char top[PATH_MAX];
    ql_listing before, after; /* around the latest step */
    ql_writer results;        /* of the steps so far */
} ql_trial_folder;

typedef struct {
    uint64_t serial, digest; /* the second is of its listing */
    char *top;
    ql_writer results;
} ql_parked_folder;

/* A host's. */
typedef struct {
    pthread_mutex_t lock;
    QL_LIST(ql_parked_folder) folders; /* in the order of their parking */
    atomic_size_t nodes;               /* that share it */
} ql_parking;

/* Each of these makes the new path in `home`. */
/* Lays the job's files out afresh. */
ql_status ql_trial_folder_begin(ql_trial_folder *folder, const char *home, uint64_t id,
                                const ql_bundle *files, time_t stamp);
ql_status ql_trial_folder_move(ql_trial_folder *folder, const char *home, uint64_t id);
/* Whether the folder was parked under this serial, and is as it was left. It is then listed as `before`. */
bool ql_trial_folder_take(ql_trial_folder *folder, const char *home, uint64_t id, ql_parking *parking,
                          uint64_t serial);
/* For a folder that is listed as `after`. */
ql_status ql_trial_folder_park(ql_trial_folder *folder, ql_parking *parking, uint64_t serial);
/* These two leave the disk alone, since the folders go with their homes. */
void ql_trial_folder_clear(ql_trial_folder *folder);
void ql_parking_clear(ql_parking *parking);

/* Removes the folders whose serials are lower, since their trials have ended. Beyond two for each node the
 * earliest go too, so that a long wait for one trial does not fill the disk. */
void ql_parking_trim(ql_parking *parking, uint64_t serial);

#endif
