/* The tables with a column for each run: where the jobs differ, and the answers. */
#include "compare/compared.h"

#include <stdio.h>

enum { ROW_LIMIT = 60, TEXT_LIMIT = 200, DEPTH_LIMIT = 3, ITEM_LIMIT = 12 };

static void begin_part(const ql_compared_runs *compared, ql_compared_part *part, const char *title,
                       const char *heading) {
    part->title = title;
    part->columns = compared->count + 1;
    ql_part_cell(part, "%s", heading);
    for (size_t i = 0; i < compared->count; i++)
        ql_part_cell(part, "%s", compared->runs[i].folder);
}

static bool is_full(const ql_compared_part *part) {
    return part->cell_count > ROW_LIMIT * part->columns;
}

static void put_cut(ql_compared_part *part, ql_writer *text) {
    size_t length = text->size < TEXT_LIMIT ? text->size : TEXT_LIMIT;
    while (length < text->size && length > 0 && (text->data[length] & 0xC0) == 0x80)
        length--;
    part->cells.failed |= text->failed;
    ql_part_cell(part, "%.*s%s", text->failed ? 0 : (int)length, ql_writer_text(text),
                 length < text->size ? "…" : "");
    ql_writer_free(text);
}

/* ---- Jobs ---- */

bool ql_same_setting(const ql_yaml *one, const ql_yaml *other) {
    if (!one || !other || one->kind != other->kind || one->count != other->count)
        return !one && !other;
    for (size_t i = 0; i < one->count; i++) {
        bool in_place = one->kind == QL_YAML_LIST || strcmp(one->keys[i]->text, other->keys[i]->text) == 0;
        if (!ql_same_setting(one->items[i],
                             in_place ? other->items[i] : ql_yaml_get(other, one->keys[i]->text)))
            return false;
    }
    return one->kind != QL_YAML_SCALAR || strcmp(one->text, other->text) == 0;
}

static void put_setting(const ql_yaml *node, ql_writer *out) {
    if (!node || node->text) {
        ql_put_format(out, "%.*s", TEXT_LIMIT + 1, node ? node->text : "–");
        return;
    }
    ql_put_chars(out, node->kind == QL_YAML_MAP ? "{" : "[");
    for (size_t i = 0; i < node->count && out->size <= TEXT_LIMIT; i++) {
        ql_put_chars(out, i ? ", " : "");
        if (node->kind == QL_YAML_MAP)
            ql_put_format(out, "%s: ", node->keys[i]->text);
        put_setting(node->items[i], out);
    }
    ql_put_chars(out, node->kind == QL_YAML_MAP ? "}" : "]");
}

/* `nodes` has each run's value of the key `path`, or NULL. */
static void put_differences(size_t count, const ql_yaml *const *nodes, const char *path, int depth,
                            ql_compared_part *part) {
    bool differ = false, are_maps = depth < DEPTH_LIMIT;
    for (size_t i = 0; i < count; i++) {
        differ |= !ql_same_setting(nodes[0], nodes[i]);
        are_maps &= nodes[i] && nodes[i]->kind == QL_YAML_MAP;
    }
    if (differ && !are_maps)
        ql_part_cell(part, "%s", path);
    for (size_t i = 0; differ && !are_maps && i < count; i++) {
        ql_writer text = {0};
        put_setting(nodes[i], &text);
        put_cut(part, &text);
    }
    for (size_t owner = 0; differ && are_maps && owner < count; owner++)
        for (size_t key = 0; key < nodes[owner]->count && !is_full(part); key++) {
            const char *name = nodes[owner]->keys[key]->text;
            const ql_yaml *inner[QL_MOST_COMPARED];
            bool was_shown = false;
            for (size_t i = 0; i < count && !was_shown; i++) {
                inner[i] = ql_yaml_get(nodes[i], name);
                was_shown = i < owner && inner[i];
            }
            char inner_path[3 * TEXT_LIMIT];
            snprintf(inner_path, sizeof inner_path, "%.350s%s%.150s", path, depth ? "." : "", name);
            if (!was_shown)
                put_differences(count, inner, inner_path, depth + 1, part);
        }
}

void ql_compare_jobs(const ql_compared_runs *compared, ql_compared_part *part) {
    const ql_yaml *jobs[QL_MOST_COMPARED];
    for (size_t i = 0; i < compared->count; i++)
        jobs[i] = compared->runs[i].job;
    begin_part(compared, part, "Where the jobs differ", "Key");
    put_differences(compared->count, jobs, "", 0, part);
    if (part->cell_count == part->columns)
        ql_part_sentence(part, "The jobs are the same.");
    if (is_full(part))
        ql_part_sentence(part, "Only the first %d keys are shown.", ROW_LIMIT);
}

/* ---- Answers ---- */

/* A network's value in the search has its penalty in it, so its scores stand in for that. */
static json_t *member_of_best(const ql_report *run, const char *name) {
    if (!run->problem && strcmp(name, "values") == 0)
        return json_object_get(run->result, json_object_get(run->result, "test") ? "test" : "train");
    return json_object_get(json_object_get(run->result, "best"), name);
}

static void put_members(const ql_compared_runs *compared, const char *member, ql_compared_part *part) {
    for (size_t owner = 0; owner < compared->count; owner++) {
        json_t *object = member_of_best(&compared->runs[owner], member);
        for (void *at = json_object_iter(object); at && !is_full(part);
             at = json_object_iter_next(object, at)) {
            const char *name = json_object_iter_key(at);
            bool was_shown = false;
            for (size_t i = 0; i < owner; i++)
                was_shown |= json_object_get(member_of_best(&compared->runs[i], member), name) != NULL;
            if (was_shown)
                continue;
            ql_part_cell(part, "%s", name);
            for (const ql_report *run = compared->runs; run < compared->runs + compared->count; run++) {
                ql_writer text = {0};
                ql_put_answer_value(json_object_get(member_of_best(run, member), name),
                                    ql_yaml_get(ql_yaml_get(run->job, "parameters"), name), ITEM_LIMIT,
                                    &text);
                put_cut(part, &text);
            }
        }
    }
}

void ql_compare_answers(const ql_compared_runs *compared, ql_compared_part *part) {
    begin_part(compared, part, "The answers", "Name");
    put_members(compared, "values", part);
    put_members(compared, "params", part);
    if (!compared->runs->problem && part->cell_count > part->columns)
        ql_part_sentence(part,
                         "A network's scores are on its held-out rows, or without any on its training rows.");
    if (is_full(part))
        ql_part_sentence(part, "Only the first %d are shown.", ROW_LIMIT);
}
