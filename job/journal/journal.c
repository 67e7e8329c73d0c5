#include "journal/journal.h"

#include <quadlink/internal/folder.h>
#include <quadlink/internal/log.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <xxhash.h>

enum { FORMAT = 1, FLUSH_BYTES = 1 << 20 };
static const char magic[12] = "QLJOURNAL\r\n";

struct ql_journal {
    const ql_problem *problem;
    char *folder;
    ql_log file, csv;
    uint64_t synced_size;
    uint32_t edition;
    ql_evaluation_table table;
};

/* ---- Entries ---- */

static void put_entry(const ql_problem *problem, const ql_entry *entry, uint32_t edition, ql_writer *out) {
    size_t start = out->size;
    ql_put_u64(out, 0);
    ql_put_u64(out, entry->candidate.id);
    ql_put_u64(out, entry->parents[0]);
    ql_put_u64(out, entry->parents[1]);
    ql_put_u32(out, entry->parent_count);
    ql_put_u32(out, (uint32_t)entry->node);
    ql_put_i64(out, entry->generation);
    ql_put_u64(out, entry->number);
    ql_put_u32(out, edition);
    ql_put_u32(out, entry->candidate.failed);
    ql_put_bytes(out, entry->candidate.values, problem->value_count * sizeof(double));
    ql_put_bytes(out, entry->candidate.genome->data, problem->genome_size);
    ql_trace trace = entry->trace;
    trace.log = trace.files = ql_reader_of(NULL, 0); /* they are files of their own */
    ql_trace_put(&trace, out);
    ql_put_f64(out, entry->ended_s);
    if (out->failed)
        return;
    uint64_t size = out->size - start - sizeof size;
    memcpy(out->data + start, &size, sizeof size);
    ql_put_u64(out, XXH3_64bits(out->data + start + sizeof size, size));
}

/* The entry points into the bytes, which are aligned, and has a new genome. Without a problem it has neither
 * genome nor values. */
static ql_status get_entry(const ql_problem *problem, uint32_t edition, ql_reader *in, ql_entry *entry) {
    entry->candidate.id = ql_get_u64(in);
    entry->parents[0] = ql_get_u64(in);
    entry->parents[1] = ql_get_u64(in);
    entry->parent_count = ql_get_u32(in);
    entry->node = (int)ql_get_u32(in);
    entry->generation = ql_get_i64(in);
    entry->number = ql_get_u64(in);
    entry->outdated = ql_get_u32(in) != edition;
    entry->candidate.failed = ql_get_u32(in);
    size_t values_size, genome_size;
    entry->candidate.values = ql_get_bytes(in, &values_size);
    const void *genome = ql_get_bytes(in, &genome_size);
    ql_trace_get(in, &entry->trace);
    entry->ended_s = ql_reader_left(in) > 0 ? ql_get_f64(in) : 0;
    if (!problem) {
        entry->candidate.values = NULL;
        return ql_reader_status(in, "an entry");
    }
    in->failed |= values_size != problem->value_count * sizeof(double) ||
                  genome_size != problem->genome_size || entry->parent_count > 2;
    if (in->failed || !ql_space_holds(problem->space, genome) ||
        (!entry->candidate.failed && !ql_values_are_finite(problem, entry->candidate.values)))
        return ql_fail(QL_INVALID, "the journal does not fit this job");
    entry->candidate.genome = ql_blob_copy(genome, genome_size);
    return entry->candidate.genome ? QL_OK : ql_out_of_memory();
}

/* ---- Reading ---- */

typedef struct {
    const ql_problem *problem;
    ql_status (*visit)(void *context, const ql_entry *entry); /* may be NULL */
    void *context;
    uint64_t limit;   /* entries that end after this byte are left unread */
    uint64_t end;     /* out: of the entries that were whole; during a visit, where that entry begins */
    uint32_t edition; /* entries of any other are outdated */
} reading;

static ql_status read_entries(FILE *file, reading *walk, ql_writer *bytes) {
    uint64_t size, checksum;
    while (fread(&size, sizeof size, 1, file) == 1 && size < walk->limit &&
           walk->end + size + 16 <= walk->limit) {
        bytes->size = 0;
        if (!ql_put_space(bytes, size))
            return ql_out_of_memory();
        if (fread(bytes->data, 1, size, file) != size || fread(&checksum, sizeof checksum, 1, file) != 1 ||
            checksum != XXH3_64bits(bytes->data, size))
            break;
        ql_reader in = ql_reader_of(bytes->data, size);
        ql_entry entry = {0};
        QL_TRY(get_entry(walk->problem, walk->edition, &in, &entry));
        ql_status status = walk->visit ? walk->visit(walk->context, &entry) : QL_OK;
        ql_blob_release(entry.candidate.genome);
        QL_TRY(status);
        walk->end += size + 16;
    }
    return ferror(file) ? ql_fail(QL_SYSTEM, "cannot read the file: %m") : QL_OK;
}

static ql_status read_file(FILE *file, reading *walk) {
    struct stat facts;
    char start[sizeof magic];
    uint32_t format;
    if (fstat(fileno(file), &facts) != 0 || fread(start, sizeof start, 1, file) != 1 ||
        memcmp(start, magic, sizeof magic) != 0 || fread(&format, sizeof format, 1, file) != 1)
        return QL_OK;
    if (format != FORMAT)
        return ql_fail(QL_INVALID, "it has format %u, and this release reads format %d; use a later release",
                       format, FORMAT);
    walk->end = sizeof magic + sizeof format;
    if (walk->limit > (uint64_t)facts.st_size)
        walk->limit = (uint64_t)facts.st_size;
    ql_writer bytes = {0};
    ql_status status = read_entries(file, walk, &bytes);
    ql_writer_free(&bytes);
    return status;
}

/* A journal that is missing, or has no header, ends at 0. */
static ql_status read_journal(const char *folder, reading *walk) {
    char path[PATH_MAX];
    QL_TRY(ql_folder_path(path, folder, QL_JOURNAL_FILE));
    walk->end = 0;
    FILE *file = fopen(path, "rbe");
    if (!file)
        return errno == ENOENT ? QL_OK : ql_fail(QL_INVALID, "%s: cannot read the file: %m", path);
    ql_status status = read_file(file, walk);
    fclose(file);
    return status == QL_OK ? QL_OK : ql_fail(status, "%s: %s", path, ql_error_text());
}

ql_status ql_journal_verify(const char *folder, const ql_problem *problem, uint64_t synced) {
    reading walk = {.problem = problem, .limit = synced};
    QL_TRY(read_journal(folder, &walk));
    if (walk.end >= synced)
        return QL_OK;
    return ql_fail(QL_INVALID,
                   "%s/" QL_JOURNAL_FILE
                   " is missing, or damaged after byte %llu; restore it from a copy, or go "
                   "on without the lost evaluations with --accept-changes",
                   folder, (unsigned long long)walk.end);
}

ql_status ql_journal_walk(const char *folder, ql_status (*visit)(void *context, const ql_entry *entry),
                          void *context, bool *whole) {
    reading walk = {.visit = visit, .context = context, .limit = UINT64_MAX};
    QL_TRY(read_journal(folder, &walk));
    *whole = walk.end == walk.limit;
    return QL_OK;
}

/* ---- evaluations.csv ---- */

static ql_status put_row(void *context, const ql_entry *entry) {
    ql_journal *journal = context;
    ql_evaluation_table_put_row(&journal->table, entry, &journal->csv.pending);
    return journal->csv.pending.size < FLUSH_BYTES ? QL_OK : ql_log_flush(&journal->csv);
}

static ql_status rewrite_table(ql_journal *journal) {
    char path[PATH_MAX];
    QL_TRY(ql_folder_path(path, journal->folder, QL_EVALUATIONS_FILE));
    QL_TRY(ql_log_flush(&journal->file));
    ql_log_close(&journal->csv);
    QL_TRY(ql_log_open(&journal->csv, path, 0));
    ql_evaluation_table_put_header(&journal->table, &journal->csv.pending);
    QL_TRY(read_journal(journal->folder, &(reading){journal->problem, put_row, journal, journal->file.size, 0,
                                                    journal->edition}));
    return ql_log_flush(&journal->csv);
}

/* ---- Opening ---- */

typedef struct {
    reading walk;
    ql_journal *journal;
    const ql_job *job;
    ql_search_state *state;
    bool any_succeeded;
    uint64_t first_untold; /* where the entries that the checkpoint does not count begin */
    uint64_t kept_size;
} opening;

static ql_status survey_entry(void *context, const ql_entry *entry) {
    opening *self = context;
    if (entry->outdated)
        return QL_OK;
    self->any_succeeded |= !entry->candidate.failed;
    if (!self->first_untold && entry->number > self->state->standing.progress.evaluations)
        self->first_untold = self->walk.end;
    return QL_OK;
}

static ql_status recall_entry(void *context, const ql_entry *entry) {
    opening *self = context;
    if (self->walk.end >= self->kept_size) {
        ql_drop_leavings(self->journal->folder, entry->candidate.id);
        if (self->state->first_failure_id == entry->candidate.id) {
            free(self->state->first_failure);
            self->state->first_failure = NULL;
        }
        return QL_OK;
    }
    bool widened;
    QL_TRY(ql_evaluation_table_admit(&self->journal->table, entry, &widened));
    return ql_search_state_recall(self->job, self->state, entry);
}

static ql_status take_up(opening *self) {
    ql_journal *journal = self->journal;
    self->walk = (reading){journal->problem, survey_entry, self, UINT64_MAX, 0, journal->edition};
    QL_TRY(read_journal(journal->folder, &self->walk));
    /* A run in which everything failed is resumed once the cause is mended. Its last failures must be tried
     * again, or it would give up at once. */
    self->kept_size = !self->any_succeeded && self->first_untold ? self->first_untold : self->walk.end;
    self->walk.visit = recall_entry;
    QL_TRY(read_journal(journal->folder, &self->walk));

    char path[PATH_MAX];
    QL_TRY(ql_folder_path(path, journal->folder, QL_JOURNAL_FILE));
    QL_TRY(ql_log_open(&journal->file, path, self->kept_size));
    if (self->kept_size == 0) {
        ql_put_raw(&journal->file.pending, magic, sizeof magic);
        ql_put_u32(&journal->file.pending, FORMAT);
    }
    QL_TRY(rewrite_table(journal));
    return ql_journal_sync(journal);
}

ql_status ql_journal_open(const char *folder, const ql_job *job, uint32_t edition, ql_search_state *state,
                          ql_journal **journal) {
    *journal = calloc(1, sizeof **journal);
    if (!*journal)
        return ql_out_of_memory();
    **journal = (ql_journal){
        .problem = job->problem, .folder = strdup(folder), .edition = edition, .table.problem = job->problem};
    return (*journal)->folder ? take_up(&(opening){.journal = *journal, .job = job, .state = state})
                              : ql_out_of_memory();
}

void ql_journal_close(ql_journal *journal) {
    if (!journal)
        return;
    ql_log_close(&journal->file);
    ql_log_close(&journal->csv);
    ql_evaluation_table_clear(&journal->table);
    free(journal->folder);
    free(journal);
}

/* ---- Writing ---- */

typedef struct {
    ql_journal *journal;
    const ql_entry *entry;
    bool widened;
    ql_status status;
} adding;

/* The files go first, so that an entry is never without them. */
static void add_entry(void *arg) {
    adding *self = arg;
    ql_journal *journal = self->journal;
    self->status = ql_keep_leavings(journal->folder, self->entry);
    if (self->status != QL_OK)
        return;
    put_entry(journal->problem, self->entry, journal->edition, &journal->file.pending);
    self->status = self->widened ? rewrite_table(journal) : put_row(journal, self->entry);
}

ql_status ql_journal_add(ql_journal *journal, const ql_entry *entry, bool more) {
    adding work = {.journal = journal, .entry = entry};
    QL_TRY(ql_evaluation_table_admit(&journal->table, entry, &work.widened));
    if (work.widened || ql_reader_left(&entry->trace.files) > 0)
        QL_TRY(ql_blocking(add_entry, &work));
    else
        add_entry(&work);
    QL_TRY(work.status);
    if (more)
        return QL_OK;
    QL_TRY(ql_log_flush(&journal->file));
    return ql_log_flush(&journal->csv);
}

ql_status ql_journal_sync(ql_journal *journal) {
    QL_TRY(ql_log_sync(&journal->file));
    journal->synced_size = journal->file.size;
    return ql_log_flush(&journal->csv);
}

bool ql_journal_is_synced(const ql_journal *journal) {
    return journal->synced_size == journal->file.size;
}

uint64_t ql_journal_synced_size(const ql_journal *journal) {
    return journal->synced_size;
}
