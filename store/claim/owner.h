/* Looking at a run folder's claims from outside; see claim.h. */
#ifndef STORE_CLAIM_OWNER_H
#define STORE_CLAIM_OWNER_H

#include <quadlink/internal/claim.h>

#include <limits.h>
#include <sys/stat.h>

#define QL_ROOT_FILE "root"
#define QL_POSTED_FILE "status"

enum {
    QL_BEAT_MS = 250,
    QL_SILENCE_SECONDS = 10 /* after which a root that cannot be looked at directly is taken for dead */
};

/* What the file `root` says, as one line. */
typedef struct {
    char machine[72];    /* the host's name */
    char system[80];     /* the boot and the namespace within which `pid` has its meaning, or "unknown" */
    int pid, descriptor; /* by which the root holds the file open */
} ql_owner;

/* This process. */
ql_owner ql_owner_here(int descriptor);
/* False, with errno, on a failure. */
bool ql_owner_write(const ql_owner *owner);

/* FOLDER/lock.d/EPOCH/NAME; the name may be "". */
ql_status ql_epoch_path(char path[PATH_MAX], const char *folder, uint64_t epoch, const char *name);

typedef struct {
    uint64_t first, last; /* both are 0 if there is no claim */
} ql_epochs;

ql_status ql_epochs_list(const char *folder, ql_epochs *epochs);

/* As stat, but NFS answers it from the server and not from its cache. False, with errno, on a failure. */
bool ql_stat_afresh(const char *path, struct stat *facts);
/* Whether the reason in errno is that a file is not there. */
bool ql_errno_says_gone(void);

typedef enum {
    QL_OWNER_ALIVE,
    QL_OWNER_ENDED, /* for certain */
    QL_OWNER_SILENT /* it is dead, frozen or cut off */
} ql_owner_state;

/* At once for a root on this machine. Otherwise it waits for a heartbeat, for up to QL_SILENCE_SECONDS. */
ql_status ql_owner_judge(const char *folder, uint64_t epoch, const ql_claim_wait *wait, ql_owner *owner,
                         ql_owner_state *state);

#endif
