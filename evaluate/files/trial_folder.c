#include "files/trial_folder.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static ql_status make_top(char top[PATH_MAX], const char *home, uint64_t id) {
    char name[48];
    snprintf(name, sizeof name, "trial-%" PRIu64 "-XXXXXX", id);
    QL_TRY(ql_path_join(top, home, name));
    mkdir(home, 0700); /* whatever tidies /tmp may have taken it */
    return mkdtemp(top) ? QL_OK : ql_fail(QL_SYSTEM, "cannot make a private folder in %s: %m", home);
}

static void replace_top(ql_trial_folder *folder, const char *top) {
    if (folder->top[0])
        ql_tree_remove(folder->top);
    memcpy(folder->top, top, strlen(top) + 1);
}

/* The last trial's copy of the files is cleaned, which is cheaper than making another. */
ql_status ql_trial_folder_begin(ql_trial_folder *folder, const char *home, uint64_t id,
                                const ql_bundle *files, time_t stamp) {
    char top[PATH_MAX], old_work[PATH_MAX], work[PATH_MAX], scratch[PATH_MAX];
    QL_TRY(make_top(top, home, id));
    QL_TRY(ql_path_join(work, top, "work"));
    QL_TRY(ql_path_join(scratch, top, "scratch"));
    bool reused =
        folder->top[0] && ql_path_join(old_work, folder->top, "work") == QL_OK && rename(old_work, work) == 0;
    if (reused && !(reused = ql_bundle_lay_out(files, work, stamp) == QL_OK))
        (void)rename(work, old_work);
    replace_top(folder, top);
    folder->results.size = 0;
    QL_TRY(reused ? QL_OK : ql_bundle_lay_out(files, work, stamp));
    return ql_bundle_lay_out(&(ql_bundle){0}, scratch, stamp);
}

static ql_status move_in(ql_trial_folder *folder, const char *home, uint64_t id, const char *from) {
    char top[PATH_MAX];
    QL_TRY(make_top(top, home, id));
    ql_status status = rename(from, top) == 0 ? QL_OK : ql_fail(QL_SYSTEM, "cannot move %s: %m", from);
    replace_top(folder, top);
    return status;
}

ql_status ql_trial_folder_move(ql_trial_folder *folder, const char *home, uint64_t id) {
    return move_in(folder, home, id, folder->top);
}

void ql_trial_folder_clear(ql_trial_folder *folder) {
    ql_listing_clear(&folder->before);
    ql_listing_clear(&folder->after);
    ql_writer_free(&folder->results);
}

/* ---- Parking ---- */

ql_status ql_trial_folder_park(ql_trial_folder *folder, ql_parking *parking, uint64_t serial) {
    ql_parked_folder parked = {serial, ql_listing_digest(&folder->after), strdup(folder->top),
                               folder->results};
    if (!parked.top)
        return ql_out_of_memory();
    pthread_mutex_lock(&parking->lock);
    ql_status status = ql_list_append(&parking->folders, parked);
    pthread_mutex_unlock(&parking->lock);
    if (status != QL_OK) {
        free(parked.top);
        return status;
    }
    folder->top[0] = '\0';
    folder->results = (ql_writer){0};
    return QL_OK;
}

/* Gives up the first whose serial lies in this range, unless there are only so many in all. */
static bool unpark(ql_parking *parking, uint64_t least, uint64_t end, size_t kept, ql_parked_folder *parked) {
    bool found = false;
    pthread_mutex_lock(&parking->lock);
    for (size_t i = 0; i < parking->folders.count && parking->folders.count > kept && !found; i++) {
        *parked = parking->folders.items[i];
        if ((found = parked->serial >= least && parked->serial < end))
            ql_list_remove(&parking->folders, i, 1);
    }
    pthread_mutex_unlock(&parking->lock);
    return found;
}

static void discard(ql_parked_folder *parked) {
    ql_tree_remove(parked->top);
    free(parked->top);
    ql_writer_free(&parked->results);
}

bool ql_trial_folder_take(ql_trial_folder *folder, const char *home, uint64_t id, ql_parking *parking,
                          uint64_t serial) {
    ql_parked_folder parked;
    if (!unpark(parking, serial, serial + 1, 0, &parked))
        return false;
    bool is_whole = move_in(folder, home, id, parked.top) == QL_OK &&
                    ql_listing_take(&folder->before, folder->top) == QL_OK &&
                    ql_listing_digest(&folder->before) == parked.digest;
    ql_writer unused = folder->results;
    folder->results = parked.results;
    parked.results = unused;
    discard(&parked);
    return is_whole;
}

void ql_parking_trim(ql_parking *parking, uint64_t serial) {
    for (ql_parked_folder parked; unpark(parking, 0, serial, 0, &parked) ||
                                  unpark(parking, 0, UINT64_MAX, 2 * parking->nodes, &parked);)
        discard(&parked);
}

void ql_parking_clear(ql_parking *parking) {
    for (size_t i = 0; i < parking->folders.count; i++) {
        free(parking->folders.items[i].top);
        ql_writer_free(&parking->folders.items[i].results);
    }
    ql_list_free(&parking->folders);
    parking->nodes = 0;
}
