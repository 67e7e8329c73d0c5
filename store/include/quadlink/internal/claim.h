/* Who may write to a run folder, and how others ask something of that root.
 *
 * A root claims the next epoch by renaming a folder to lock.d/EPOCH, which only one of several can do. It
 * touches the file `root` in there about four times a second, and loses its claim when that file goes. No
 * lock decides this, since NFS may hold one for a dead machine, and no two clocks are compared.
 *
 * A root that is only frozen can lose its claim. It must therefore replace and remove files by way of its
 * claim, and call ql_claim_verify before it writes by a path in any other way. What it writes to descriptors
 * is harmless, because its successor works on copies of those files. */
#ifndef QUADLINK_INTERNAL_CLAIM_H
#define QUADLINK_INTERNAL_CLAIM_H

#include <quadlink/internal/codec.h>
#include <quadlink/internal/error.h>

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define QL_OWNER_FOLDER "lock.d"
/* What a later root needs of a run's hosts. Only its owner may read it, and it outlasts every claim. */
#define QL_ROSTER_FILE QL_OWNER_FOLDER "/.hosts"
#define QL_LOCK_FILE "lock"

typedef struct ql_claim ql_claim;

/* For the seconds that it takes to tell whether a root on another machine is alive. Any field may be NULL. */
typedef struct {
    void (*say)(const char *line, void *context);
    void *context;
    const atomic_bool *interrupted; /* ends the wait with QL_CANCELLED */
    /* For a standby, or 0: a root that gives no sign of life for so long is taken for dead, even if it is
     * only suspended on this machine. A living root is then QL_TIMEOUT, and a folder with no root QL_CLOSED.
     */
    int standby_ms;
} ql_claim_wait;

/* Between two looks at a folder. */
void ql_pause_ms(int milliseconds);

/* QL_INVALID if a living root has the folder. `logs` names the files that a root keeps open, and ends with
 * NULL. Free the claim either way. */
ql_status ql_claim_take(const char *folder, const char *const *logs, const ql_claim_wait *wait,
                        ql_claim **claim);
/* Gives the claim up. Accepts NULL. */
void ql_claim_free(ql_claim *claim);

/* These two fail, with advice, once the folder has been deleted, moved or taken over. Both accept NULL. The
 * first asks the file system. The second costs nothing, and may lag by a quarter of a second. */
ql_status ql_claim_verify(ql_claim *claim);
ql_status ql_claim_check(const ql_claim *claim);

/* Whether it is lost to another root. Accepts NULL. */
bool ql_claim_was_taken_over(ql_claim *claim);
/* As ql_file_replace_via. The draft lies in the claim's own folder, which a successor removes, so it cannot
 * succeed once the claim is lost. Accepts NULL. */
ql_status ql_claim_replace(ql_claim *claim, unsigned mode, const char *path, const void *data, size_t size);
/* The same for a file that is soon replaced again. It does not wait for the disk, and a failure only leaves
 * the old file standing. */
void ql_claim_replace_quickly(ql_claim *claim, const char *path, const void *text, size_t size);
/* Removes a file by way of that folder. It need not be there. Accepts NULL. */
ql_status ql_claim_remove(ql_claim *claim, const char *path);

/* ---- How the run is doing ---- */

/* For the root: leaves a text for ql_root_look in that way, in place of the last. */
void ql_claim_post(ql_claim *claim, const void *text, size_t size);

typedef struct {
    enum { QL_ROOT_NONE, QL_ROOT_ALIVE, QL_ROOT_SILENT, QL_ROOT_DEAD } state;
    char machine[72];
    int pid;
} ql_root_sighting;

/* For any program that may read the folder: looks at its latest root, and appends what that has posted, if
 * anything. It waits for a heartbeat, and so for two seconds if the root is silent. */
ql_status ql_root_look(const char *folder, ql_root_sighting *root, ql_writer *posted);

/* ---- Requests ---- */

typedef struct {
    enum { QL_REQUEST_STOP, QL_REQUEST_CANCEL } kind;
    uint64_t id; /* of the trial to cancel */
} ql_run_request;

typedef ql_status ql_request_handler(void *context, ql_run_request request, bool *granted);

/* For the root: passes on the requests that have come, and answers them. It costs nothing if there are none.
 * Accepts NULL. */
ql_status ql_claim_serve(ql_claim *claim, ql_request_handler *handle, void *context);
/* For any program that sees the folder: waits for the root's answer. QL_INVALID if no run is going there.
 * QL_TIMEOUT if the root does not answer; the request then stands for as long as that root does. */
ql_status ql_request_send(const char *folder, ql_run_request request, bool *granted);

#endif
