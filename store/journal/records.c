/* Format 1 had only the first two kinds of event, in the same layout, so one reader serves both formats. */
#include "journal/records.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <xxhash.h>

static const char magic[12] = "QLJOURNAL\r\n";

void ql_journal_put_header(ql_writer *out) {
    ql_put_raw(out, magic, sizeof magic);
    ql_put_u32(out, QL_JOURNAL_FORMAT);
}

void ql_journal_put_event(const ql_problem *problem, const ql_event *event, uint32_t edition,
                          ql_writer *out) {
    const ql_scored *trial = &event->trial;
    size_t start = out->size;
    ql_put_u64(out, 0);
    ql_put_u64(out, trial->id);
    ql_put_raw(out, event->parents, sizeof event->parents);
    ql_put_u32(out, event->parent_count);
    ql_put_u32(out, (uint32_t)event->node);
    ql_put_i64(out, event->generation);
    ql_put_u64(out, event->number);
    ql_put_u32(out, edition);
    ql_put_u32(out, event->kind);
    ql_put_bytes(out, trial->values, trial->values ? problem->value_count * sizeof(double) : 0);
    ql_put_bytes(out, trial->genome ? trial->genome->data : NULL, trial->genome ? problem->genome_size : 0);
    if (ql_event_is_ending(event)) {
        ql_trace trace = event->trace;
        trace.log = trace.files = ql_reader_of(NULL, 0); /* they are files of their own */
        trace.reports = ql_reader_of(NULL, 0);           /* they are events */
        ql_trace_put(&trace, out);
    }
    ql_put_f64(out, event->seconds);
    if (event->kind == QL_EVENT_REPORTED)
        ql_put_f64(out, event->reported_step);
    if (event->kind == QL_EVENT_STEP)
        ql_put_i64(out, event->step);
    if (event->kind == QL_EVENT_REPORTED || event->kind == QL_EVENT_STEP)
        ql_put_f64(out, event->value);
    if (event->losses > 0)
        ql_put_u32(out, event->losses);
    if (out->failed)
        return;
    uint64_t size = out->size - start - sizeof size;
    memcpy(out->data + start, &size, sizeof size);
    ql_put_u64(out, XXH3_64bits(out->data + start + sizeof size, size));
}

static ql_status take_point(const ql_problem *problem, ql_reader values, ql_reader genome, ql_event *event) {
    ql_scored *trial = &event->trial;
    bool added = event->kind == QL_EVENT_ADDED, ending = ql_event_is_ending(event);
    if (!added && !ending && event->kind != QL_EVENT_ASKED)
        return QL_OK;
    bool valued = ending || (added && ql_reader_left(&values) > 0);
    bool fits = ql_reader_left(&values) == (valued ? problem->value_count * sizeof(double) : 0) &&
                ql_reader_left(&genome) == problem->genome_size && ql_space_holds(problem->space, genome.at);
    trial->values = valued ? (const double *)values.at : NULL;
    bool finite = fits && (!valued || ql_values_are_finite(problem, trial->values));
    if (!fits || event->parent_count > 2 || (ending && event->kind != QL_EVENT_FAILED && !finite))
        return ql_fail(QL_INVALID, "the point or the values of trial %llu do not fit this job",
                       (unsigned long long)trial->id);
    trial->failed |= !finite;
    trial->genome = ql_blob_copy(genome.at, problem->genome_size);
    return trial->genome ? QL_OK : ql_out_of_memory();
}

static ql_reader get_part(ql_reader *in) {
    size_t size;
    const void *data = ql_get_bytes(in, &size);
    return ql_reader_of(data, size);
}

/* The event points into the bytes, which are aligned, and may have a new genome. */
static ql_status get_event(const ql_problem *problem, ql_reader *in, ql_event *event, uint32_t *edition) {
    event->trial.id = ql_get_u64(in);
    ql_get_into(in, event->parents, sizeof event->parents);
    event->parent_count = ql_get_u32(in);
    event->node = (int)ql_get_u32(in);
    event->generation = ql_get_i64(in);
    event->number = ql_get_u64(in);
    *edition = ql_get_u32(in);
    uint32_t kind = ql_get_u32(in);
    in->failed |= kind >= QL_EVENT_GENERATION;
    event->kind = in->failed ? QL_EVENT_VOIDED : (ql_event_kind)kind;
    event->trial.failed = kind == QL_EVENT_FAILED || kind == QL_EVENT_PRUNED;
    ql_reader values = get_part(in), genome = get_part(in);
    if (ql_event_is_ending(event))
        ql_trace_get(in, &event->trace);
    event->seconds = ql_reader_left(in) > 0 ? ql_get_f64(in) : 0;
    if (kind == QL_EVENT_REPORTED)
        event->reported_step = ql_get_f64(in);
    if (kind == QL_EVENT_STEP)
        event->step = ql_get_i64(in);
    if (kind == QL_EVENT_REPORTED || kind == QL_EVENT_STEP)
        event->value = ql_get_f64(in);
    event->losses = ql_reader_left(in) > 0 ? ql_get_u32(in) : 0;
    QL_TRY(ql_reader_status(in, "an event"));
    return problem ? take_point(problem, values, genome, event) : QL_OK;
}

static ql_status read_records(FILE *file, ql_journal_pass *pass, ql_writer *bytes) {
    uint64_t size, checksum;
    while (fread(&size, sizeof size, 1, file) == 1 && size < pass->limit &&
           pass->end + size + 16 <= pass->limit) {
        bytes->size = 0;
        if (!ql_put_space(bytes, size + sizeof checksum))
            return ql_out_of_memory();
        if (fread(bytes->data, bytes->size, 1, file) != 1)
            break;
        memcpy(&checksum, bytes->data + size, sizeof checksum);
        if (checksum != XXH3_64bits(bytes->data, size))
            break;
        ql_reader in = ql_reader_of(bytes->data, size);
        ql_event event = {0};
        QL_TRY(get_event(pass->problem, &in, &event, &pass->edition));
        ql_status status = pass->visit ? pass->visit(pass->context, &event) : QL_OK;
        ql_blob_release(event.trial.genome);
        QL_TRY(status);
        pass->end += size + 16;
    }
    return ferror(file) ? ql_fail(QL_SYSTEM, "cannot read the file: %m") : QL_OK;
}

static ql_status read_file(FILE *file, ql_journal_pass *pass) {
    struct stat facts;
    char start[sizeof magic];
    uint32_t format;
    if (fstat(fileno(file), &facts) != 0 || fread(start, sizeof start, 1, file) != 1 ||
        memcmp(start, magic, sizeof magic) != 0 || fread(&format, sizeof format, 1, file) != 1)
        return QL_OK;
    if (format < 1 || format > QL_JOURNAL_FORMAT)
        return ql_fail(QL_INVALID,
                       "it has format %u, and this release reads up to format %d; use a later release",
                       format, QL_JOURNAL_FORMAT);
    pass->end = pass->start ? pass->start : QL_JOURNAL_HEADER_SIZE;
    if (pass->start && fseeko(file, (off_t)pass->start, SEEK_SET) != 0)
        return ql_fail(QL_SYSTEM, "cannot read the file: %m");
    if (pass->limit > (uint64_t)facts.st_size)
        pass->limit = (uint64_t)facts.st_size;
    ql_writer bytes = {0};
    ql_status status = read_records(file, pass, &bytes);
    ql_writer_free(&bytes);
    return status;
}

ql_status ql_journal_read(const char *folder, ql_journal_pass *pass) {
    char path[PATH_MAX];
    QL_TRY(ql_folder_path(path, folder, QL_JOURNAL_FILE));
    pass->end = 0;
    FILE *file = fopen(path, "rbe");
    if (!file)
        return errno == ENOENT ? QL_OK : ql_fail(QL_INVALID, "%s: cannot read the file: %m", path);
    ql_status status = read_file(file, pass);
    fclose(file);
    return status == QL_OK ? QL_OK : ql_fail(status, "%s: %s", path, ql_error_text());
}

ql_status ql_journal_verify(const char *folder, const ql_problem *problem, uint64_t synced) {
    ql_journal_pass pass = {.problem = problem, .limit = synced};
    QL_TRY(ql_journal_read(folder, &pass));
    if (pass.end >= synced)
        return QL_OK;
    return ql_fail(QL_INVALID,
                   "%s/" QL_JOURNAL_FILE
                   " is missing, or damaged after byte %llu; restore it from a copy, or go "
                   "on without the lost evaluations with --accept-changes",
                   folder, (unsigned long long)pass.end);
}

ql_status ql_journal_walk(const char *folder, ql_status (*visit)(void *context, const ql_event *event),
                          void *context, bool *whole) {
    ql_journal_pass pass = {.visit = visit, .context = context, .limit = UINT64_MAX};
    QL_TRY(ql_journal_read(folder, &pass));
    *whole = pass.end == pass.limit;
    return QL_OK;
}

typedef struct {
    ql_journal_pass pass;
    ql_recall_visitor *visit;
    void *context;
} recalling;

static ql_status recall_event(void *context, const ql_event *event) {
    const recalling *self = context;
    return self->visit(self->context, event, self->pass.edition);
}

ql_status ql_journal_recall(const char *folder, const ql_problem *problem, ql_recall_visitor *visit,
                            void *context, bool *whole) {
    recalling work = {{problem, recall_event, &work, .limit = UINT64_MAX}, visit, context};
    QL_TRY(ql_journal_read(folder, &work.pass));
    if (whole)
        *whole = work.pass.end == work.pass.limit;
    return QL_OK;
}
