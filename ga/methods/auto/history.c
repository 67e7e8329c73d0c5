#include "methods/auto/history.h"

ql_status ql_record_start(ql_record *point, const ql_past *history, uint64_t id, ql_blob *genome,
                          ql_origin origin) {
    *point = (ql_record){.scored.id = id,
                         .origin = origin,
                         .x = calloc(history->box.size + history->problem->value_count, sizeof(double))};
    if (!point->x)
        return ql_out_of_memory();
    ql_record_move(point, history, genome);
    return QL_OK;
}

void ql_record_clear(ql_record *point) {
    ql_blob_release(point->scored.genome);
    ql_blob_release(point->scored.residuals);
    free(point->x);
}

void ql_record_move(ql_record *point, const ql_past *history, ql_blob *genome) {
    ql_blob_hold(genome);
    ql_blob_release(point->scored.genome);
    point->scored.genome = genome;
    ql_box_read(&history->box, genome->data, point->x);
}

void ql_record_end(ql_record *point, const ql_past *history, const ql_scored *trial) {
    ql_record_move(point, history, trial->genome);
    double *values = point->x + history->box.size;
    if (!trial->failed || trial->pruned)
        ql_copy(values, trial->values, history->problem->value_count);
    point->scored.values = values;
    point->scored.failed = trial->failed;
    point->scored.pruned = trial->pruned;
    point->scored.solved = trial->solved;
    ql_blob_release(point->scored.residuals);
    point->scored.residuals = trial->residuals && !trial->failed ? ql_blob_hold(trial->residuals) : NULL;
}

void ql_record_take_estimate(ql_record *point, const ql_past *history) {
    if (!point->scored.pruned)
        return;
    const ql_problem *problem = history->problem;
    const ql_record *nearest = NULL;
    double least = INFINITY;
    for (size_t i = 0; i < history->points.count; i++) {
        const ql_record *other = &history->points.items[i];
        if (other->scored.failed || other->scored.pruned)
            continue;
        double distance = 0;
        for (size_t axis = 0; axis < history->box.size; axis++)
            distance += (other->x[axis] - point->x[axis]) * (other->x[axis] - point->x[axis]);
        if (!nearest || distance < least)
            nearest = other, least = distance;
    }
    if (!nearest)
        return;
    ql_copy(point->x + history->box.size + problem->objective_count,
            nearest->scored.values + problem->objective_count,
            problem->value_count - problem->objective_count);
    point->scored.failed = false;
}

void ql_records_clear(ql_record_list *list) {
    for (size_t i = 0; i < list->count; i++)
        ql_record_clear(&list->items[i]);
    ql_list_free(list);
}

bool ql_past_has_among(const ql_past *history, const double *x, size_t latest) {
    const ql_record_list *points = &history->points;
    ql_visit visit = ql_visits_find(&history->visits, x, history->box.size);
    if (visit.pending > 0 || !visit.taken_up || latest >= points->count)
        return visit.pending > 0 || visit.taken_up;
    for (size_t i = points->count - latest; i < points->count; i++) {
        size_t axis = 0;
        while (axis < history->box.size && points->items[i].x[axis] == x[axis])
            axis++;
        if (axis == history->box.size)
            return true;
    }
    return false;
}

void ql_past_repair(const ql_past *history, ql_random *random, double *x) {
    void *genome = history->box.scratch->data;
    if (!history->problem->has_known)
        return;
    ql_box_write(&history->box, x, genome);
    if (!ql_known_hold(history->problem, genome) && ql_known_repair(history->problem, random, genome))
        ql_box_read(&history->box, genome, x);
}

/* ---- Saving ---- */

enum { UNENDED, DONE, FAILED, PRUNED, ESTIMATED };

static uint8_t state_of(const ql_scored *scored) {
    if (scored->pruned)
        return scored->failed ? PRUNED : ESTIMATED;
    return !scored->values ? UNENDED : scored->failed ? FAILED : DONE;
}

void ql_records_save(const ql_record_list *list, const ql_past *history, ql_writer *out) {
    ql_put_u64(out, list->count);
    for (const ql_record *point = list->items; point < list->items + list->count; point++) {
        const ql_scored *scored = &point->scored;
        ql_put_u64(out, scored->id);
        ql_put_u8(out, (uint8_t)point->origin.source);
        ql_put_u32(out, point->origin.generation);
        ql_put_u32(out, point->origin.place);
        ql_put_raw(out, scored->genome->data, history->problem->genome_size);
        ql_put_u8(out, state_of(scored));
        if (state_of(scored) == UNENDED || state_of(scored) == FAILED)
            continue;
        ql_put_raw(out, scored->values, history->problem->value_count * sizeof(double));
        ql_put_bytes(out, scored->residuals ? scored->residuals->data : NULL,
                     scored->residuals ? scored->residuals->size : 0);
    }
}

static ql_status load_ending(ql_record *point, const ql_past *history, ql_reader *in) {
    uint8_t state = ql_get_u8(in);
    double *values = point->x + history->box.size;
    in->failed |= state > ESTIMATED;
    point->scored.values = state == UNENDED ? NULL : values;
    point->scored.failed = state == FAILED || state == PRUNED;
    point->scored.pruned = state >= PRUNED;
    if (state == UNENDED || state == FAILED)
        return QL_OK;
    ql_get_into(in, values, history->problem->value_count * sizeof *values);
    size_t size;
    const void *residuals = ql_get_bytes(in, &size);
    in->failed |= !ql_values_are_finite(history->problem, values) || size % sizeof(double) != 0;
    if (!in->failed && size > 0 && !(point->scored.residuals = ql_blob_copy(residuals, size)))
        return ql_out_of_memory();
    return QL_OK;
}

ql_status ql_records_load(ql_record_list *list, const ql_past *history, ql_reader *in) {
    size_t genome_size = history->problem->genome_size;
    for (size_t left = ql_get_count(in, genome_size); left > 0 && !in->failed; left--) {
        uint64_t id = ql_get_u64(in);
        ql_origin origin = {.source = (ql_source)ql_get_u8(in)};
        origin.generation = ql_get_u32(in);
        origin.place = ql_get_u32(in);
        ql_get_genome(in, history->problem, history->box.scratch);
        if ((in->failed |= origin.source >= QL_SOURCE_COUNT))
            break;
        QL_TRY(ql_list_reserve(list, 1));
        ql_blob *genome = ql_blob_copy(history->box.scratch->data, genome_size);
        ql_status status = genome ? ql_record_start(&list->items[list->count++], history, id, genome, origin)
                                  : ql_out_of_memory();
        ql_blob_release(genome);
        QL_TRY(status);
        QL_TRY(load_ending(&list->items[list->count - 1], history, in));
    }
    return ql_reader_status(in, "the saved trials of method auto");
}

/* ---- Sorting by a number ---- */

static bool precedes(ql_keyed a, ql_keyed b) {
    return a.key < b.key || (a.key == b.key && a.index < b.index);
}

/* In a heap whose root is the item that sorts last. */
static void sink(ql_keyed *heap, size_t count, size_t place, ql_keyed item) {
    for (size_t child; (child = 2 * place + 1) < count; place = child) {
        child += child + 1 < count && precedes(heap[child], heap[child + 1]);
        if (!precedes(item, heap[child]))
            break;
        heap[place] = heap[child];
    }
    heap[place] = item;
}

void ql_sort_keyed(ql_keyed *items, size_t count, size_t least) {
    least = least < count ? least : count;
    for (size_t place = least / 2; place-- > 0;)
        sink(items, least, place, items[place]);
    for (size_t i = least; i < count && least > 0; i++)
        if (precedes(items[i], items[0])) {
            ql_keyed item = items[i];
            items[i] = items[0];
            sink(items, least, 0, item);
        }
    while (least > 1) {
        ql_keyed item = items[--least];
        items[least] = items[0];
        sink(items, least, 0, item);
    }
}
