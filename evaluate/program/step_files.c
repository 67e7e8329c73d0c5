#include <quadlink/internal/step_files.h>

#include "files/changes.h"
#include "program/runner.h"

#include <quadlink/runtime.h>

#include <xxhash.h>

typedef struct {
    ql_runner *runner;
    const ql_evaluation *evaluation;
    ql_step_files files;
    ql_status (*call)(void *self);
    ql_status status;

    bool is_here; /* so nothing need be fetched */
    ql_change_reader reader;
    ql_reader fetched;
    ql_change_writer writer;
    ql_writer piece;
} transfer;

static void make_call(void *argument) {
    transfer *self = argument;
    self->status = self->call(self);
}

static ql_status on_the_disk(transfer *self, ql_status (*call)(void *self)) {
    self->call = call;
    QL_TRY(ql_blocking(make_call, self));
    return self->status;
}

/* A stream may be left over from another trial with this id, as when a search has begun again. */
static uint64_t identity_of(const transfer *self, uint32_t steps_done) {
    const ql_space *space = self->runner->program->problem.space;
    return XXH3_64bits_withSeed(self->evaluation->genome, ql_space_identity_size(space), steps_done);
}

static ql_parking *parking_of(const ql_runner *runner) {
    return &((ql_program *)runner->program)->parking;
}

/* ---- Bringing ---- */

static ql_status find_or_begin(void *argument) {
    transfer *self = argument;
    ql_runner *runner = self->runner;
    uint64_t id = self->evaluation->id;
    QL_TRY(ql_runner_open_warden(runner));
    const char *home = runner->warden.home;
    self->is_here =
        ql_trial_folder_take(&runner->trial, home, id, parking_of(runner), self->files.serial_before);
    ql_parking_trim(parking_of(runner), self->files.oldest_serial);
    return self->is_here
               ? QL_OK
               : ql_trial_folder_begin(&runner->trial, home, id, &runner->program->bundle, runner->stamp);
}

static ql_status apply_fetched(void *argument) {
    transfer *self = argument;
    return ql_changes_apply(&self->reader, self->fetched);
}

static ql_status list_before(void *argument) {
    ql_trial_folder *folder = &((transfer *)argument)->runner->trial;
    return ql_listing_take(&folder->before, folder->top) == QL_OK ? QL_OK : QL_SYSTEM;
}

static ql_status fetch(transfer *self, const ql_step_route *route, bool *lost) {
    enum { MOST_AT_ONCE = 1 << 20 };
    self->reader.folder = self->runner->trial.top;
    for (uint64_t offset = 0, left; !*lost && (left = self->files.stored - offset) > 0;) {
        QL_TRY(
            route->fetch(route->context, offset, left < MOST_AT_ONCE ? left : MOST_AT_ONCE, &self->fetched));
        size_t size = ql_reader_left(&self->fetched);
        ql_status status = size > 0 && size <= left ? on_the_disk(self, apply_fetched) : QL_INVALID;
        *lost = status == QL_INVALID;
        QL_TRY(*lost ? QL_OK : status);
        offset += size;
    }
    ql_reader mark = ql_reader_of(self->reader.mark.data, self->reader.mark.size);
    *lost |= !self->reader.at_mark || ql_get_u64(&mark) != identity_of(self, self->evaluation->first_step);
    ql_put_raw(&self->runner->trial.results, mark.at, ql_reader_left(&mark));
    return ql_writer_status(&self->runner->trial.results);
}

static ql_status bring(transfer *self, const ql_step_route *route, bool *lost) {
    QL_TRY(on_the_disk(self, find_or_begin));
    if (self->is_here)
        return QL_OK;
    QL_TRY(self->evaluation->first_step > 0 ? fetch(self, route, lost) : QL_OK);
    return *lost ? QL_OK : on_the_disk(self, list_before);
}

/* A fault of the disk is left for the evaluation to give, which does not count it against the candidate. */
ql_status ql_step_files_bring(void *workspace, ql_evaluation *evaluation, const ql_step_files *files,
                              const ql_step_route *route, bool *lost) {
    ql_runner *runner = workspace;
    transfer self = {.runner = runner, .evaluation = evaluation, .files = *files};
    *lost = false;
    ql_status status = bring(&self, route, lost);
    ql_change_reader_clear(&self.reader);
    ql_error_slot_clear(&runner->trial_fault);
    if (status == QL_SYSTEM)
        runner->trial_fault = ql_error_take();
    evaluation->has_folder = true;
    return status == QL_SYSTEM ? QL_OK : status;
}

/* ---- Sending ---- */

static ql_status cut_piece(void *argument) {
    transfer *self = argument;
    self->piece.size = 0;
    QL_TRY(ql_changes_put(&self->writer, &self->piece));
    if (ql_changes_remain(&self->writer))
        return QL_OK;
    const ql_writer *results = &self->runner->trial.results;
    ql_writer mark = {0};
    ql_put_u64(&mark, identity_of(self, self->evaluation->end_step));
    ql_put_raw(&mark, results->data, results->size);
    ql_changes_put_mark(&mark, &self->piece);
    ql_writer_free(&mark);
    return ql_writer_status(&self->piece);
}

static ql_status send_changes(transfer *self, const ql_step_route *route) {
    do {
        QL_TRY(on_the_disk(self, cut_piece));
        QL_TRY(route->store(route->context, self->files.stored, &self->piece));
        self->files.stored += self->piece.size;
    } while (ql_changes_remain(&self->writer));
    return QL_OK;
}

ql_status ql_step_files_send(void *workspace, const ql_evaluation *evaluation, ql_step_files *files,
                             const ql_step_route *route) {
    ql_runner *runner = workspace;
    ql_trial_folder *folder = &runner->trial;
    transfer self = {.runner = runner,
                     .evaluation = evaluation,
                     .files = *files,
                     .writer = {.folder = folder->top, .before = &folder->before, .after = &folder->after}};
    ql_status status = send_changes(&self, route);
    ql_writer_free(&self.piece);
    QL_TRY(status);
    *files = self.files;
    return ql_trial_folder_park(folder, parking_of(runner), files->serial);
}
