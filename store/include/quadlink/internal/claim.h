/* Who may write to a run folder, and how others ask something of that root.
 *
 * A root claims the next epoch by renaming a folder to lock.d/EPOCH, which only one of several can do. It
 * touches the file `root` in there about four times a second, and loses its claim when that file goes. No
 * lock decides this, since NFS may hold one for a dead machine, and no two clocks are compared.
 *
 * A root that is only frozen can lose its claim. It must therefore call ql_claim_verify before it writes by a
 * path. What it writes to descriptors is harmless, because its successor works on copies of those files. */
#ifndef QUADLINK_INTERNAL_CLAIM_H
#define QUADLINK_INTERNAL_CLAIM_H

#include <quadlink/internal/error.h>

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#define QL_OWNER_FOLDER "lock.d"
#define QL_LOCK_FILE "lock"

typedef struct ql_claim ql_claim;

/* For the seconds that it takes to tell whether a root on another machine is alive. Any field may be NULL. */
typedef struct {
    void (*say)(const char *line, void *context);
    void *context;
    const atomic_bool *interrupted; /* ends the wait with QL_CANCELLED */
} ql_claim_wait;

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
