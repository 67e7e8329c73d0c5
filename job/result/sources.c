#include "result/sources.h"

#include <quadlink/internal/numeral.h>

#include <ctype.h>
#include <xxhash.h>

static uint64_t digest_of(const ql_problem *problem, const ql_scored *candidate) {
    return XXH3_64bits(candidate->genome->data, ql_space_identity_size(problem->space));
}

static bool is_beaten(const ql_problem *problem, const ql_scored *trial, const ql_scored *best) {
    if (!best->genome)
        return false;
    ql_level ours = ql_level_of(problem, trial), theirs = ql_level_of(problem, best);
    return ours.violation != theirs.violation ? ours.violation > theirs.violation : ours.cost > theirs.cost;
}

ql_status ql_sources_add(ql_sources *sources, const ql_problem *problem, const ql_event *event,
                         const ql_scored *best) {
    uint64_t contest = ql_contest_of(event->trial.id);
    if (event->kind != QL_EVENT_DONE || (!contest && is_beaten(problem, &event->trial, best)))
        return QL_OK;
    sources->contest = contest ? contest : sources->contest;
    ql_source source = {digest_of(problem, &event->trial), event->trial.id, ql_origin_of(event),
                        sources->notes.size,
                        problem->objective_count == 1 ? ql_reader_left(&event->trace.notes) : 0};
    if (source.notes_size > 0)
        ql_put_raw(&sources->notes, event->trace.notes.at, source.notes_size);
    QL_TRY(ql_writer_status(&sources->notes));
    return ql_list_append(&sources->list, source);
}

void ql_sources_clear(ql_sources *sources) {
    ql_list_free(&sources->list);
    ql_writer_free(&sources->notes);
    *sources = (ql_sources){0};
}

static int by_digest_and_id(const void *left, const void *right) {
    const ql_source *a = left, *b = right;
    return a->digest != b->digest ? (a->digest > b->digest ? 1 : -1) : (a->id > b->id) - (a->id < b->id);
}

static size_t first_place(ql_sources *sources, uint64_t digest) {
    size_t low = 0, high = sources->list.count;
    if (sources->sorted != high)
        qsort(sources->list.items, high, sizeof(ql_source), by_digest_and_id);
    sources->sorted = high;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (sources->list.items[middle].digest < digest)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint64_t ql_sources_find(ql_sources *sources, const ql_problem *problem, const ql_scored *winner,
                         bool is_finalist, ql_reader *notes) {
    if (notes)
        *notes = ql_reader_of(NULL, 0);
    uint64_t digest = digest_of(problem, winner);
    for (size_t i = first_place(sources, digest);
         i < sources->list.count && sources->list.items[i].digest == digest; i++) {
        const ql_source *source = &sources->list.items[i];
        if (is_finalist ? ql_contest_of(source->id) != sources->contest
                        : problem->noisy && source->origin != winner->id)
            continue;
        if (notes && source->notes_size > 0)
            *notes = ql_reader_of(sources->notes.data + source->notes_start, source->notes_size);
        return source->id;
    }
    return winner->id;
}

/* A label such as 007, or a whole number that is too long to be held exactly, would be spoilt as a number. */
static json_t *note_of(const char *text) {
    enum { MOST_DIGITS = 18 };
    const char *digits = text + (*text == '-' || *text == '+');
    size_t length = strlen(digits);
    if (length == 0 || strspn(digits, "0123456789.eE+-") < length ||
        (digits[0] == '0' && isdigit((unsigned char)digits[1])))
        return ql_json_text(text);
    if (strspn(digits, "0123456789") == length)
        return length <= MOST_DIGITS ? json_integer(strtoll(text, NULL, 10)) : ql_json_text(text);
    char *end;
    double number = strtod_l(text, &end, ql_plain_locale());
    return !*end && isfinite(number) ? json_real(number) : ql_json_text(text);
}

json_t *ql_notes_json(ql_reader notes) {
    json_t *object = json_object();
    while (ql_reader_left(&notes) > 0 && !notes.failed) {
        const char *name = ql_get_text(&notes);
        object = ql_json_with(object, name, note_of(ql_get_text(&notes)));
    }
    return object;
}
