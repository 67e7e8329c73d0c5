#include <quadlink/internal/trace.h>

#include <ctype.h>
#include <strings.h>
#include <xxhash.h>

/* Few traces have reports or residuals, so they go before the rest, each behind a word that is no status. */
static const char residuals_mark[] = "residuals", reports_mark[] = "reports";

static void put_part(ql_writer *out, const ql_reader *part) {
    ql_put_bytes(out, part->at, ql_reader_left(part));
}

static ql_reader get_part(ql_reader *in) {
    size_t size;
    const void *data = ql_get_bytes(in, &size);
    return ql_reader_of(data, size);
}

void ql_trace_put(const ql_trace *trace, ql_writer *out) {
    if (ql_reader_left(&trace->reports) > 0) {
        ql_put_text(out, reports_mark);
        put_part(out, &trace->reports);
    }
    if (ql_reader_left(&trace->residuals) > 0) {
        ql_put_text(out, residuals_mark);
        put_part(out, &trace->residuals);
    }
    ql_put_text(out, trace->status);
    ql_put_text(out, trace->cause);
    ql_put_f64(out, trace->seconds);
    put_part(out, &trace->notes);
    put_part(out, &trace->log);
    put_part(out, &trace->files);
}

void ql_trace_get(ql_reader *in, ql_trace *trace) {
    trace->status = ql_get_text(in);
    trace->residuals = trace->reports = (ql_reader){0};
    if (strcmp(trace->status, reports_mark) == 0) {
        trace->reports = get_part(in);
        trace->status = ql_get_text(in);
    }
    if (strcmp(trace->status, residuals_mark) == 0) {
        trace->residuals = get_part(in);
        in->failed |= ql_reader_left(&trace->residuals) % sizeof(double) != 0;
        trace->status = ql_get_text(in);
    }
    trace->cause = ql_get_text(in);
    trace->seconds = ql_get_f64(in);
    trace->notes = get_part(in);
    trace->log = get_part(in);
    trace->files = get_part(in);
}

ql_blob *ql_trace_blob(const ql_trace *trace) {
    ql_writer out = {0};
    ql_trace_put(trace, &out);
    ql_blob *blob = out.failed ? NULL : ql_blob_copy(out.data, out.size);
    ql_writer_free(&out);
    return blob;
}

const char *ql_trace_stored_status(const ql_trace *trace) {
    bool stays = strcmp(trace->status, "ok") == 0 || strcmp(trace->status, QL_TRACE_TIMEOUT) == 0;
    return stays || ql_trace_is_pruned(trace) ? trace->status : "failed";
}

/* Whether the digit at `at` begins a short whole number that a word before it names as a code, as in
 * "exit status 2.", "error -15:" or "rc=3". Gives its length with any minus sign, and moves `at` to that. */
static size_t find_code(const char *cause, const char **at) {
    enum { LONGEST = 5 };
    static const char *const names[] = {"status", "code", "error", "errno",
                                        "signal", "exit", "rc",    "returned"};
    const char *start = *at, *end = start + strspn(start, "0123456789");
    if (end - start > LONGEST || isalpha((unsigned char)*end) ||
        (*end == '.' && isdigit((unsigned char)end[1])))
        return 0;
    start -= start > cause && start[-1] == '-';
    const char *name_end = start;
    while (name_end > cause && strchr(" :=#([", name_end[-1]))
        name_end--;
    for (size_t i = 0; name_end < start && i < sizeof names / sizeof *names; i++) {
        size_t length = strlen(names[i]);
        if ((size_t)(name_end - cause) < length || strncasecmp(name_end - length, names[i], length) != 0)
            continue;
        *at = start;
        return (size_t)(end - start);
    }
    return 0;
}

static uint64_t add_codes(const char *cause, uint64_t digest) {
    for (const char *at = cause; *(at += strcspn(at, "0123456789"));) {
        size_t length = find_code(cause, &at);
        digest = length ? XXH3_64bits_withSeed(at, length, digest) : digest;
        at += length ? length : strspn(at, "0123456789");
    }
    return digest;
}

/* Numbers and paths tend to differ from run to run, so words with a digit or a slash are left out. How the
 * program ended stays, and so do codes. */
uint64_t ql_cause_digest(const char *cause) {
    size_t length = strcspn(cause, ";:");
    bool is_ending = strncmp(cause, "the ", 4) == 0;
    uint64_t digest = is_ending ? XXH3_64bits(cause, length) : 0;
    for (const char *word = is_ending ? cause + length : cause; *word;
         word += length + (word[length] != '\0')) {
        bool varies = false;
        for (length = 0; word[length] && word[length] != ' '; length++)
            varies |= isdigit((unsigned char)word[length]) || word[length] == '/';
        if (!varies && length > 0)
            digest = XXH3_64bits_withSeed(word, length, digest);
    }
    return add_codes(cause, digest);
}
