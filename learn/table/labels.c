#include "table/labels.h"

#include "table/text.h"

#include <stdlib.h>
#include <strings.h>
#include <xxhash.h>

/* The slot that holds the word, or the empty one where it belongs. */
static size_t *slot_of(const ql_labels *labels, const char *word) {
    size_t mask = labels->slot_count - 1, at = XXH3_64bits(word, strlen(word)) & mask;
    while (labels->slots[at] && strcmp(ql_label(labels, labels->slots[at] - 1), word) != 0)
        at = (at + 1) & mask;
    return &labels->slots[at];
}

static bool grow(ql_labels *labels) {
    size_t slot_count = labels->slot_count ? 2 * labels->slot_count : 8;
    size_t *slots = calloc(slot_count, sizeof *slots);
    if (!slots)
        return false;
    free(labels->slots);
    labels->slots = slots;
    labels->slot_count = slot_count;
    for (size_t i = 0; i < labels->count; i++)
        *slot_of(labels, ql_label(labels, i)) = i + 1;
    return true;
}

size_t ql_labels_add(ql_labels *labels, const char *word) {
    if (2 * labels->count >= labels->slot_count && !grow(labels))
        return QL_NONE;
    size_t *slot = slot_of(labels, word);
    if (!*slot) {
        size_t start = labels->text.size;
        ql_put_word(&labels->text, word);
        if (labels->text.failed || ql_list_append(&labels->starts, start) != QL_OK)
            return QL_NONE;
        *slot = ++labels->count;
    }
    return *slot - 1;
}

size_t ql_labels_find(const ql_labels *labels, const char *word) {
    return labels->count ? *slot_of(labels, word) - 1 : QL_NONE;
}

void ql_labels_free(ql_labels *labels) {
    ql_writer_free(&labels->text);
    ql_list_free(&labels->starts);
    free(labels->slots);
    *labels = (ql_labels){0};
}

bool ql_labels_are_answers(const ql_labels *labels) {
    for (size_t i = 0; i < labels->count; i++)
        if (strcasecmp(ql_label(labels, i), "yes") == 0)
            return true;
    return false;
}

char *ql_label_fold(const char *label, bool answers) {
    char *folded = ql_text_fold(label);
    if (!folded || (answers && strcmp(folded, "no") == 0))
        return folded;
    bool mixed = *label && strlen(label) <= 5 && strpbrk(label + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") &&
                 strpbrk(label, "abcdefghijklmnopqrstuvwxyz");
    if (strlen(folded) > 2 && !mixed)
        return folded;
    free(folded);
    return strdup(label);
}

static char *fold(const ql_matcher *matcher, const char *word) {
    if (!matcher->cells)
        return ql_text_fold(word);
    if (!word[strspn(word, "0123456789")])
        while (word[0] == '0' && word[1])
            word++;
    return ql_label_fold(word, matcher->answers);
}

ql_status ql_matcher_start(ql_matcher *matcher, const ql_labels *labels) {
    return ql_matcher_start_cells(matcher, labels, false);
}

ql_status ql_matcher_start_cells(ql_matcher *matcher, const ql_labels *labels, bool interpreted) {
    *matcher = (ql_matcher){.labels = labels,
                            .cells = interpreted,
                            .answers = interpreted && ql_labels_are_answers(labels),
                            .alike = {QL_NONE, QL_NONE}};
    matcher->owners = calloc(labels->count + 1, sizeof *matcher->owners);
    if (!matcher->owners)
        return ql_out_of_memory();
    for (size_t i = 0; i < labels->count; i++) {
        char *folded = fold(matcher, ql_label(labels, i));
        size_t known = matcher->folded.count;
        size_t number = folded ? ql_labels_add(&matcher->folded, folded) : QL_NONE;
        free(folded);
        if (number == QL_NONE)
            return ql_out_of_memory();
        if (number < known && matcher->alike[0] == QL_NONE) {
            matcher->alike[0] = matcher->owners[number];
            matcher->alike[1] = i;
        }
        matcher->owners[number] = number < known ? QL_NONE : i;
    }
    return QL_OK;
}

ql_status ql_matcher_find(const ql_matcher *matcher, const char *word, size_t *number) {
    *number = ql_labels_find(matcher->labels, word);
    if (*number != QL_NONE)
        return QL_OK;
    char *folded = fold(matcher, word);
    if (!folded)
        return ql_out_of_memory();
    size_t found = ql_labels_find(&matcher->folded, folded);
    free(folded);
    if (found != QL_NONE)
        *number = matcher->owners[found];
    return QL_OK;
}

void ql_matcher_free(ql_matcher *matcher) {
    ql_labels_free(&matcher->folded);
    free(matcher->owners);
}
