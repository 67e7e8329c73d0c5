#include "journal/records.h"
#include "journal/staging.h"
#include "journal/table.h"

#include <quadlink/internal/compute.h>
#include <quadlink/internal/log.h>

enum { FLUSH_BYTES = 1 << 20 };
#define QUICK_SECONDS 1e-3

struct ql_journal {
    const ql_problem *problem;
    char *folder;
    ql_claim *claim; /* verified before each write, and not for each event, since most wait in memory */
    ql_log file, csv;
    uint64_t synced_size;
    uint64_t tabled_size; /* of the part whose endings evaluations.csv has */
    bool has_news;        /* an event that a crash must not lose waits in memory */
    bool lacks_rows;      /* an ending lies beyond `tabled_size` */
    bool is_quick;        /* the last evaluation was */
    uint32_t edition;
    QL_LIST(uint64_t)
    retried; /* the trials whose points have been evaluated again, in order of id once sorted */
    size_t retried_in_table; /* how many of them evaluations.csv shows as such */
    uint64_t next_retry_id;
    ql_evaluation_table table;
    ql_staging staging;
};

/* ---- Failures that are tried again ---- */

static int compare_ids(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static ql_status note_retry(ql_journal *journal, const ql_event *ending) {
    if (ending->trial.id < QL_RETRY_IDS)
        return QL_OK;
    if (ending->trial.id >= journal->next_retry_id)
        journal->next_retry_id = ending->trial.id + 1;
    return ql_list_append(&journal->retried, ending->parents[0]);
}

static bool was_retried(const ql_journal *journal, uint64_t id) {
    return journal->retried_in_table > 0 &&
           bsearch(&id, journal->retried.items, journal->retried_in_table, sizeof id, compare_ids);
}

typedef struct {
    ql_journal_pass pass;
    ql_journal *journal;
    ql_study *study;
    uint64_t next_id;
} retrying;

/* The study's own further evaluations of a point are no candidates, and are left as they are. */
static ql_status retry_if_failed(void *context, const ql_event *event) {
    retrying *self = context;
    uint64_t id = event->trial.id;
    bool wanted = event->kind == QL_EVENT_FAILED && self->pass.edition == self->journal->edition &&
                  (id < QL_CONTEST_IDS || id >= QL_RETRY_IDS) && !was_retried(self->journal, id);
    return wanted ? ql_study_retry(self->study, self->next_id++, event) : QL_OK;
}

ql_status ql_journal_retry_failures(ql_journal *journal, ql_study *study, uint64_t *count) {
    retrying work = {{journal->problem, retry_if_failed, &work, .limit = journal->file.size},
                     journal,
                     study,
                     journal->next_retry_id};
    QL_TRY(ql_journal_read(journal->folder, &work.pass));
    *count = work.next_id - journal->next_retry_id;
    return QL_OK;
}

/* ---- evaluations.csv ---- */

typedef struct {
    ql_journal_pass pass;
    ql_journal *journal;
} tabling;

static ql_status put_row(void *context, const ql_event *event) {
    tabling *self = context;
    ql_journal *journal = self->journal;
    if (!ql_event_is_ending(event))
        return QL_OK;
    const char *status = self->pass.edition != journal->edition  ? "outdated"
                         : was_retried(journal, event->trial.id) ? "retried"
                                                                 : event->trace.status;
    ql_evaluation_table_put_row(&journal->table, event, status, &journal->csv.pending);
    return journal->csv.pending.size < FLUSH_BYTES ? QL_OK : ql_log_flush(&journal->csv);
}

/* Rows are made from the file and not from each event as it comes, so that a quick fitness need not wait for
 * them. */
static ql_status write_events_and_rows(ql_journal *journal) {
    QL_TRY(ql_claim_verify(journal->claim));
    QL_TRY(ql_log_flush(&journal->file));
    journal->has_news = false;
    tabling work = {
        {journal->problem, put_row, &work, .limit = journal->file.size, .start = journal->tabled_size},
        journal};
    ql_status status = journal->lacks_rows ? ql_journal_read(journal->folder, &work.pass) : QL_OK;
    if (status == QL_OK && journal->lacks_rows && work.pass.end < work.pass.limit)
        status = ql_fail(QL_SYSTEM, "%s/" QL_JOURNAL_FILE " was changed or removed during the run",
                         journal->folder);
    QL_TRY(status);
    journal->tabled_size = journal->file.size;
    journal->lacks_rows = false;
    return ql_log_flush(&journal->csv);
}

static ql_status rewrite_table(ql_journal *journal) {
    char path[PATH_MAX];
    QL_TRY(ql_folder_path(path, journal->folder, QL_EVALUATIONS_FILE));
    ql_log_close(&journal->csv);
    QL_TRY(ql_log_open(&journal->csv, journal->claim, path, 0));
    ql_evaluation_table_put_header(&journal->table, &journal->csv.pending);
    if ((journal->retried_in_table = journal->retried.count) > 0)
        qsort(journal->retried.items, journal->retried.count, sizeof(uint64_t), compare_ids);
    journal->tabled_size = 0;
    journal->lacks_rows = true;
    return write_events_and_rows(journal);
}

/* ---- Opening ---- */

typedef struct {
    ql_journal_pass pass;
    ql_journal *journal;
    ql_study *study;
    uint64_t saved_evaluations;
    bool any_succeeded;
    uint64_t first_unsaved; /* where the endings that the checkpoint does not count begin */
    uint64_t kept_size;
} opening;

static ql_status survey_event(void *context, const ql_event *event) {
    opening *self = context;
    if (self->pass.edition != self->journal->edition || !ql_event_is_ending(event))
        return QL_OK;
    self->any_succeeded |= !event->trial.failed;
    if (!self->first_unsaved && (event->number == 0 || event->number > self->saved_evaluations))
        self->first_unsaved = self->pass.end;
    return QL_OK;
}

static ql_status replay_event(void *context, const ql_event *event) {
    opening *self = context;
    bool widened, ending = ql_event_is_ending(event);
    if (self->pass.end < self->kept_size) {
        QL_TRY(ending ? ql_evaluation_table_admit(&self->journal->table, event, &widened) : QL_OK);
        QL_TRY(ending ? note_retry(self->journal, event) : QL_OK);
        return self->pass.edition == self->journal->edition ? ql_study_replay(self->study, event) : QL_OK;
    }
    if (!ending)
        return QL_OK;
    ql_failure_log_remove(self->journal->folder, event->trial.id);
    /* The files of its steps went when it ended. */
    QL_TRY(ql_study_replay(self->study,
                           &(ql_event){.kind = QL_EVENT_STEP, .trial.id = event->trial.id, .step = -1}));
    return ql_study_replay(self->study, &(ql_event){.kind = QL_EVENT_VOIDED, .trial.id = event->trial.id});
}

/* A journal of format 1 needs only a new header. */
static ql_status open_file(ql_journal *journal, uint64_t size) {
    char path[PATH_MAX];
    QL_TRY(ql_folder_path(path, journal->folder, QL_JOURNAL_FILE));
    QL_TRY(ql_log_open(&journal->file, journal->claim, path, size));
    ql_journal_put_header(&journal->file.pending);
    return size == 0 ? QL_OK : ql_log_rewrite_start(&journal->file);
}

static ql_status take_up(opening *self) {
    ql_journal *journal = self->journal;
    QL_TRY(ql_staging_open(&journal->staging, journal->folder));
    self->pass = (ql_journal_pass){journal->problem, survey_event, self, .limit = UINT64_MAX};
    QL_TRY(ql_journal_read(journal->folder, &self->pass));
    /* A run in which everything failed is resumed once the cause is mended. Its last failures must be tried
     * again, or it would give up at once. */
    self->kept_size = !self->any_succeeded && self->first_unsaved ? self->first_unsaved : self->pass.end;
    self->pass.visit = replay_event;
    QL_TRY(ql_journal_read(journal->folder, &self->pass));
    QL_TRY(open_file(journal, self->kept_size));
    QL_TRY(rewrite_table(journal));
    return ql_journal_sync(journal);
}

ql_status ql_journal_open(const ql_folder *folder, const ql_problem *problem, uint32_t edition,
                          ql_study *study, ql_journal **journal) {
    *journal = calloc(1, sizeof **journal);
    if (!*journal)
        return ql_out_of_memory();
    **journal = (ql_journal){.problem = problem,
                             .folder = strdup(folder->path),
                             .claim = folder->claim,
                             .edition = edition,
                             .next_retry_id = QL_RETRY_IDS,
                             .table.problem = problem};
    opening work = {
        .journal = *journal, .study = study, .saved_evaluations = ql_study_progress(study).evaluations};
    return (*journal)->folder ? take_up(&work) : ql_out_of_memory();
}

void ql_journal_close(ql_journal *journal) {
    if (!journal)
        return;
    ql_log_close(&journal->file);
    ql_log_close(&journal->csv);
    ql_evaluation_table_clear(&journal->table);
    ql_staging_close(&journal->staging);
    ql_list_free(&journal->retried);
    free(journal->folder);
    free(journal);
}

/* ---- Writing ---- */

typedef struct {
    ql_journal *journal;
    const ql_event *ending;
    bool widened, has_files;
    ql_status status;
} adding;

/* The files go first, so that an ending is never without them. */
static void add_ending(void *arg) {
    adding *self = arg;
    ql_journal *journal = self->journal;
    self->status = ql_failure_log_write(journal->folder, self->ending);
    if (self->status == QL_OK && self->has_files)
        self->status = ql_staging_settle(&journal->staging, self->ending);
    if (self->status != QL_OK)
        return;
    ql_journal_put_event(journal->problem, self->ending, journal->edition, &journal->file.pending);
    journal->has_news = journal->lacks_rows = true;
    self->status = self->widened ? rewrite_table(journal) : QL_OK;
}

ql_status ql_journal_add(ql_journal *journal, const ql_event *event) {
    if (!ql_event_is_ending(event)) {
        ql_journal_put_event(journal->problem, event, journal->edition, &journal->file.pending);
        /* A trial may take this process down, and the resumed run must know that it was running. */
        journal->has_news |= event->kind == QL_EVENT_VOIDED || event->kind == QL_EVENT_STEP ||
                             (event->kind == QL_EVENT_STARTED && !journal->is_quick);
        return journal->file.pending.size < FLUSH_BYTES ? QL_OK : write_events_and_rows(journal);
    }
    QL_TRY(note_retry(journal, event));
    adding work = {.journal = journal, .ending = event};
    QL_TRY(ql_evaluation_table_admit(&journal->table, event, &work.widened));
    work.has_files = ql_staging_concerns(&journal->staging, event);
    if (work.widened || work.has_files || event->kind == QL_EVENT_FAILED)
        QL_TRY(ql_claim_verify(journal->claim));
    if (work.widened || work.has_files)
        QL_TRY(ql_compute_on_own_thread(add_ending, &work));
    else
        add_ending(&work);
    QL_TRY(work.status);
    /* The method may now think for a long time. Only what is quick to repeat waits for the next flush. */
    journal->is_quick = event->trace.seconds < QUICK_SECONDS;
    return journal->is_quick && journal->file.pending.size < FLUSH_BYTES ? QL_OK : ql_journal_flush(journal);
}

typedef struct {
    ql_staging *staging;
    uint64_t id;
    ql_reader piece;
    ql_status status;
} keeping;

static void add_piece(void *arg) {
    keeping *self = arg;
    self->status = ql_staging_add(self->staging, self->id, self->piece);
}

ql_status ql_journal_keep(ql_journal *journal, uint64_t id, ql_reader piece) {
    QL_TRY(ql_claim_verify(journal->claim));
    keeping work = {&journal->staging, id, piece, QL_OK};
    QL_TRY(ql_compute_on_own_thread(add_piece, &work));
    return work.status;
}

ql_status ql_journal_sift(ql_journal *journal, ql_kept_judge *judge, void *context) {
    QL_TRY(ql_claim_verify(journal->claim));
    return ql_staging_sift(&journal->staging, judge, context);
}

void ql_journal_sweep(ql_journal *journal) {
    ql_staging_sweep(&journal->staging);
}

ql_status ql_journal_flush(ql_journal *journal) {
    return journal->has_news ? write_events_and_rows(journal) : QL_OK;
}

ql_status ql_journal_flush_events(ql_journal *journal) {
    return journal->has_news ? ql_log_flush(&journal->file) : QL_OK;
}

ql_status ql_journal_sync(ql_journal *journal) {
    QL_TRY(ql_claim_verify(journal->claim));
    QL_TRY(ql_staging_sync(&journal->staging));
    QL_TRY(ql_log_sync(&journal->file));
    journal->synced_size = journal->file.size;
    return write_events_and_rows(journal);
}

ql_status ql_journal_sync_table(ql_journal *journal) {
    QL_TRY(journal->retried_in_table < journal->retried.count ? rewrite_table(journal) : QL_OK);
    return ql_log_sync(&journal->csv);
}

bool ql_journal_is_synced(const ql_journal *journal) {
    return journal->synced_size == journal->file.size + journal->file.pending.size;
}

uint64_t ql_journal_synced_size(const ql_journal *journal) {
    return journal->synced_size;
}
