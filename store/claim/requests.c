#include "claim/requests.h"

#include "claim/owner.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ASK "ask"
#define STOP "-stop-"
#define CANCEL "-cancel-"

enum { LOOK_MS = 20 };

/* ---- The root's side ---- */

/* A name that does not spell out an id, as a sender does, must not pass for a request to cancel trial 0. */
static bool names_trial(const char *name, uint64_t *id) {
    if (strncmp(name, ASK CANCEL, strlen(ASK CANCEL)) != 0)
        return false;
    *id = strtoull(name + strlen(ASK CANCEL), NULL, 10);
    char start[64];
    return strncmp(name, start, (size_t)snprintf(start, sizeof start, ASK CANCEL "%" PRIu64 "-", *id)) == 0;
}

/* Gives what follows "ask" in the name of the next request, or NULL. */
static const char *next_request(DIR *listing, ql_run_request *request) {
    for (const struct dirent *entry; (entry = readdir(listing));) {
        const char *name = entry->d_name;
        if (strncmp(name, ASK STOP, strlen(ASK STOP)) == 0)
            *request = (ql_run_request){QL_REQUEST_STOP, 0};
        else if (names_trial(name, &request->id))
            request->kind = QL_REQUEST_CANCEL;
        else
            continue;
        return name + strlen(ASK);
    }
    return NULL;
}

bool ql_requests_are_waiting(const char *place) {
    DIR *listing = opendir(place);
    if (!listing)
        return false;
    bool any = next_request(listing, &(ql_run_request){0});
    closedir(listing);
    return any;
}

ql_status ql_requests_answer(const char *place, ql_request_handler *handle, void *context) {
    DIR *listing = opendir(place);
    if (!listing)
        return QL_OK;
    ql_status status = QL_OK;
    ql_run_request request;
    for (const char *rest; status == QL_OK && (rest = next_request(listing, &request));) {
        bool granted = false;
        status = handle(context, request, &granted);
        char question[NAME_MAX + 8], answer[NAME_MAX + 8];
        snprintf(question, sizeof question, ASK "%s", rest);
        snprintf(answer, sizeof answer, "%s%s", granted ? "yes" : "no", rest);
        if (renameat(dirfd(listing), question, dirfd(listing), answer) != 0)
            unlinkat(dirfd(listing), question, 0);
    }
    closedir(listing);
    return status;
}

static bool has_answers(const char *place) {
    DIR *listing = opendir(place);
    if (!listing)
        return false;
    bool any = false;
    for (const struct dirent *entry; !any && (entry = readdir(listing));)
        any = strncmp(entry->d_name, "yes-", 4) == 0 || strncmp(entry->d_name, "no-", 3) == 0;
    closedir(listing);
    return any;
}

void ql_requests_await_senders(const char *place) {
    for (int look = 0; look < 1000 / LOOK_MS && has_answers(place); look++)
        ql_pause_ms(LOOK_MS);
}

/* ---- The sender's side ---- */

typedef struct {
    const char *folder;
    uint64_t epoch;
    ql_owner owner;
    char name[160]; /* without its first word */
} sending;

static ql_status path_of(char path[PATH_MAX], const sending *self, const char *word) {
    char name[NAME_MAX];
    snprintf(name, sizeof name, "%s%s", word, self->name);
    return ql_epoch_path(path, self->folder, self->epoch, name);
}

static ql_status find_root(sending *self) {
    struct stat facts;
    if (stat(self->folder, &facts) != 0)
        return ql_fail(QL_INVALID, "cannot open the run folder %s: %m", self->folder);
    ql_epochs epochs;
    QL_TRY(ql_epochs_list(self->folder, &epochs));
    self->epoch = epochs.last;
    ql_owner_state state = QL_OWNER_ENDED;
    if (self->epoch)
        QL_TRY(ql_owner_judge(self->folder, self->epoch, &(ql_claim_wait){0}, &self->owner, &state));
    if (state == QL_OWNER_SILENT)
        return ql_fail(QL_INVALID,
                       "the run in %s, on %s, has given no sign of life for %d s; it is dead or suspended",
                       self->folder, self->owner.machine, QL_SILENCE_SECONDS);
    return state == QL_OWNER_ALIVE ? QL_OK : ql_fail(QL_INVALID, "no run is going in %s", self->folder);
}

static bool take_answer(const sending *self, const char *word) {
    char path[PATH_MAX];
    return path_of(path, self, word) == QL_OK && unlink(path) == 0;
}

static ql_status await_answer(const sending *self, ql_run_request request, bool *granted) {
    enum { PATIENCE_SECONDS = 30 };
    char place[PATH_MAX], root[PATH_MAX];
    QL_TRY(ql_epoch_path(place, self->folder, self->epoch, ""));
    QL_TRY(ql_epoch_path(root, self->folder, self->epoch, QL_ROOT_FILE));
    for (int look = 0; look < PATIENCE_SECONDS * 1000 / LOOK_MS; look++) {
        struct stat facts;
        ql_pause_ms(LOOK_MS);
        /* Opening the folder makes NFS forget which names it did not find there. */
        ql_stat_afresh(place, &facts);
        *granted = take_answer(self, "yes");
        if (*granted || take_answer(self, "no"))
            return QL_OK;
        /* The root ended before it heard, which is all that a stop asks for. */
        if (!ql_stat_afresh(root, &facts) && ql_errno_says_gone()) {
            *granted = true;
            return request.kind == QL_REQUEST_STOP
                       ? QL_OK
                       : ql_fail(QL_CLOSED, "the run in %s has ended", self->folder);
        }
    }
    return ql_fail(QL_TIMEOUT,
                   "the run in %s, process %d on %s, has not answered in %d s; if it is suspended or busy, "
                   "it will act on "
                   "the request when it goes on",
                   self->folder, self->owner.pid, self->owner.machine, PATIENCE_SECONDS);
}

ql_status ql_request_send(const char *folder, ql_run_request request, bool *granted) {
    sending self = {.folder = folder};
    QL_TRY(find_root(&self));
    snprintf(self.name, sizeof self.name, "%s%" PRIu64 "-%d", request.kind == QL_REQUEST_STOP ? STOP : CANCEL,
             request.id, (int)getpid());
    char path[PATH_MAX];
    QL_TRY(path_of(path, &self, ASK));
    int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return ql_errno_says_gone() ? ql_fail(QL_INVALID, "no run is going in %s", folder)
                                    : ql_fail(QL_SYSTEM, "cannot leave a request in %s: %m", folder);
    close(descriptor);
    return await_answer(&self, request, granted);
}
