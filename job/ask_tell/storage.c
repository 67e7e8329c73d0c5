/* A saved search is a mark, a format number, the job as YAML, the study's sections, and a checksum of all
 * that. */
#include "ask_tell/ga.h"

#include <inttypes.h>
#include <xxhash.h>

static const char mark[8] = "QLSEARCH";
static const char what[] = "the saved search";
enum { FORMAT = 2 };

static ql_status put_job(const ql_ga *ga, ql_writer *out) {
    ql_yaml *document = ql_yaml_copy(ga->job->document);
    if (!document)
        return ql_out_of_memory();
    ql_yaml_remove(document, "topology");
    /* The table need not outlive the first population. */
    uint64_t next_id = ql_study_look(ga->study).next_id;
    if (next_id >= (uint64_t)ga->job->method->population && next_id >= ga->job->method->start_count)
        ql_yaml_remove(document, "search.start");
    ql_writer text = {0};
    ql_status status = ql_yaml_emit(document, &text);
    ql_put_text(out, status == QL_OK ? ql_writer_text(&text) : "");
    ql_writer_free(&text);
    ql_yaml_free(document);
    return status;
}

ql_status ql_ga_save(const ql_ga *ga, void **bytes, size_t *size) {
    if (!ga || !bytes || !size)
        return ql_fail(QL_MISUSE, "ql_ga_save needs a search, and places for the bytes and their size");
    QL_TRY(ql_ga_check("ql_ga_save", ga));
    ql_writer out = {0};
    ql_put_raw(&out, mark, sizeof mark);
    ql_put_u32(&out, FORMAT);
    ql_status status = put_job(ga, &out);
    ql_study_save(ga->study, &out);
    ql_study_save_rest(ga->study, &out);
    ql_put_u64(&out, XXH3_64bits(out.data, out.size));
    if (status == QL_OK)
        status = ql_writer_status(&out);
    if (status != QL_OK)
        ql_writer_free(&out);
    *bytes = out.data;
    *size = out.size;
    return status;
}

/* Gives a reader of what lies between the format and the checksum. */
static ql_status unwrap(const unsigned char *bytes, size_t size, uint32_t *format, ql_reader *in) {
    uint64_t checksum;
    if (size < sizeof mark + sizeof checksum || memcmp(bytes, mark, sizeof mark) != 0)
        return ql_fail(QL_INVALID, "these bytes are not a search that ql_ga_save wrote");
    size -= sizeof checksum;
    memcpy(&checksum, bytes + size, sizeof checksum);
    if (checksum != XXH3_64bits(bytes, size))
        return ql_fail(QL_INVALID, "%s is damaged or truncated", what);
    *in = ql_reader_of(bytes + sizeof mark, size - sizeof mark);
    *format = ql_get_u32(in);
    if (*format < 1 || *format > FORMAT)
        return ql_fail(QL_INVALID, "%s has format %" PRIu32 ", and this release reads up to format %d", what,
                       *format, FORMAT);
    return QL_OK;
}

static ql_status load(ql_ga *ga, uint32_t format, ql_reader *in) {
    if (format == 1)
        return ql_study_load_format_1(ga->study, in);
    QL_TRY(ql_study_load(ga->study, *in));
    QL_TRY(ql_study_load_rest(ga->study, *in));
    ga->started -= ql_study_progress(ga->study).elapsed_ns;
    return QL_OK;
}

ql_status ql_ga_restore(const void *bytes, size_t size, ql_ga **ga) {
    if (ga)
        *ga = NULL;
    if (!bytes || !ga)
        return ql_fail(QL_MISUSE, "ql_ga_restore needs the bytes, and a place for the search");
    ql_reader in;
    ql_job *job = NULL;
    ql_ga *restored = NULL;
    uint32_t format;
    QL_TRY(unwrap(bytes, size, &format, &in));
    QL_TRY(ql_job_parse(what, ql_get_text(&in), &job));
    ql_parameters_upgrade(ql_yaml_get(job->written, "parameters"));
    job->resumes = true;
    /* The job in format 1 has a default budget, which never applied. */
    if (format == 1)
        ql_yaml_remove(job->written, "stop");
    QL_TRY(ql_ga_open(job, &restored));
    ql_status status = load(restored, format, &in);
    if (status == QL_OK)
        *ga = restored;
    else
        ql_ga_free(restored);
    return status;
}
