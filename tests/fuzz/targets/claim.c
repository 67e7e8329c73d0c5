/* A listing of the files in a run folder's lock.d: the epochs, the line that names a root, and requests. */
#include "harness.h"

#include "claim/owner.h"
#include "claim/requests.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

static void check_word(const char *word, size_t room) {
    CHECK(*word && strnlen(word, room) < room && !strpbrk(word, " \t\r\n"));
}

/* The root's machine is never this one, whose identity a target cannot read, and the wait for a heartbeat is
 * interrupted before it begins. */
static ql_owner owner_of(uint64_t epoch) {
    static const atomic_bool interrupted = true;
    ql_owner owner;
    ql_owner_state state;
    ql_status status =
        ql_owner_judge(".", epoch, &(ql_claim_wait){.interrupted = &interrupted}, &owner, &state);
    CHECK(accepted(status) ? state == QL_OWNER_ENDED : status == QL_CANCELLED);
    check_word(owner.machine, sizeof owner.machine);
    check_word(owner.system, sizeof owner.system);
    CHECK(owner.pid >= 0 && owner.descriptor >= 0);
    return owner;
}

static void check_written_again(ql_owner owner, uint64_t epoch) {
    char path[PATH_MAX];
    CHECK_OK(ql_epoch_path(path, ".", epoch, QL_ROOT_FILE));
    owner.descriptor = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC);
    CHECK(owner.descriptor >= 0 && ql_owner_write(&owner) && close(owner.descriptor) == 0);
    ql_owner again = owner_of(epoch);
    CHECK(strcmp(again.machine, owner.machine) == 0 && strcmp(again.system, owner.system) == 0);
    CHECK(again.pid == owner.pid && again.descriptor == owner.descriptor);
}

static bool has_name_beginning(const char *place, const char *start) {
    DIR *listing = opendir(place);
    CHECK(listing);
    bool found = false;
    for (const struct dirent *entry; !found && (entry = readdir(listing));)
        found = strncmp(entry->d_name, start, strlen(start)) == 0;
    closedir(listing);
    return found;
}

/* No trial may be cancelled unless a file names it. */
static ql_status hear(void *place, ql_run_request request, bool *granted) {
    char name[64];
    snprintf(name, sizeof name, "ask-cancel-%" PRIu64 "-", request.id);
    CHECK(has_name_beginning(place, request.kind == QL_REQUEST_STOP ? "ask-stop-" : name));
    *granted = request.id % 2 == 0;
    return QL_OK;
}

static bool run(ql_reader input) {
    write_listed_files(input, 2);
    ql_epochs epochs;
    CHECK_OK(ql_epochs_list(".", &epochs));
    CHECK(epochs.first <= epochs.last && !epochs.first == !epochs.last);
    if (!epochs.last)
        return false;
    char place[PATH_MAX];
    CHECK_OK(ql_epoch_path(place, ".", epochs.last, ""));
    CHECK(access(place, F_OK) == 0);
    CHECK_OK(ql_requests_answer(place, hear, place));
    CHECK(!ql_requests_are_waiting(place));
    ql_owner owner = owner_of(epochs.last);
    if (owner.pid > 0)
        check_written_again(owner, epochs.last);
    return owner.pid > 0;
}

const fuzz_target fuzz_claim = {"claim", run, .is_text = true};
