/* A saved search is a mark, a format number, the job as YAML, the state, and a checksum of all that. */
#include "driven/driven.h"

#include <inttypes.h>
#include <xxhash.h>

static const char mark[8] = "QLSEARCH";
static const char what[] = "the saved search";
enum { FORMAT = 1 };

static ql_status put_job(const ql_ga *ga, ql_writer *out) {
    ql_yaml *document = ql_yaml_copy(ga->job->document);
    if (!document)
        return ql_out_of_memory();
    ql_yaml_remove(document, "topology");
    /* The table need not outlive the first population. */
    if ((ql_ga_is_steady(ga) ? ga->next_id : ga->evaluations) >= (uint64_t)ga->job->method->population)
        ql_yaml_remove(document, "search.start");
    ql_writer text = {0};
    ql_status status = ql_yaml_emit(document, &text);
    ql_put_text(out, status == QL_OK ? ql_writer_text(&text) : "");
    ql_writer_free(&text);
    ql_yaml_free(document);
    return status;
}

static void put_state(const ql_ga *ga, ql_writer *out) {
    const ql_problem *problem = ga->job->problem;
    ql_put_u64(out, ga->evaluations);
    ql_put_u64(out, ga->next_id);
    ql_put_u8(out, ga->best.genome != NULL);
    if (ga->best.genome) {
        ql_put_u64(out, ga->best.id);
        ql_put_raw(out, ga->best_values, problem->value_count * sizeof(double));
        ql_put_raw(out, ga->best.genome->data, problem->genome_size);
    }
    if (ga->front)
        ql_front_save(ga->front, out);
    ga->job->method->type->save(ga->state, out);
}

static ql_status get_state(ql_ga *ga, ql_reader *in) {
    const ql_problem *problem = ga->job->problem;
    ga->evaluations = ql_get_u64(in);
    ga->next_id = ql_get_u64(in);
    if (ql_get_u8(in)) {
        if (!(ga->best.genome = ql_blob_new(problem->genome_size)))
            return ql_out_of_memory();
        ga->best.id = ql_get_u64(in);
        ql_get_into(in, ga->best_values, problem->value_count * sizeof(double));
        ql_get_genome(in, problem, ga->best.genome);
    }
    QL_TRY(ql_reader_status(in, what));
    if (ga->front)
        QL_TRY(ql_front_load(ga->front, in));
    return ga->job->method->type->load(ga->state, in);
}

ql_status ql_ga_save(const ql_ga *ga, void **bytes, size_t *size) {
    if (!ga || !bytes || !size)
        return ql_fail(QL_MISUSE, "ql_ga_save needs a search, and places for the bytes and their size");
    ql_writer out = {0};
    ql_put_raw(&out, mark, sizeof mark);
    ql_put_u32(&out, FORMAT);
    ql_status status = put_job(ga, &out);
    put_state(ga, &out);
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
static ql_status unwrap(const unsigned char *bytes, size_t size, ql_reader *in) {
    uint64_t checksum;
    if (size < sizeof mark + sizeof checksum || memcmp(bytes, mark, sizeof mark) != 0)
        return ql_fail(QL_INVALID, "these bytes are not a search that ql_ga_save wrote");
    size -= sizeof checksum;
    memcpy(&checksum, bytes + size, sizeof checksum);
    if (checksum != XXH3_64bits(bytes, size))
        return ql_fail(QL_INVALID, "%s is damaged or truncated", what);
    *in = ql_reader_of(bytes + sizeof mark, size - sizeof mark);
    uint32_t format = ql_get_u32(in);
    if (format != FORMAT)
        return ql_fail(QL_INVALID, "%s has format %" PRIu32 ", and this release reads format %d", what,
                       format, FORMAT);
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
    QL_TRY(unwrap(bytes, size, &in));
    QL_TRY(ql_job_parse(what, ql_get_text(&in), &job));
    QL_TRY(ql_ga_open(job, &restored));
    ql_status status = get_state(restored, &in);
    if (status == QL_OK)
        *ga = restored;
    else
        ql_ga_free(restored);
    return status;
}
