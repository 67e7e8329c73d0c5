/* A set of distinct words, numbered from 0 in the order in which they came. */
#ifndef LEARN_TABLE_LABELS_H
#define LEARN_TABLE_LABELS_H

#include <quadlink/internal/codec.h>
#include <quadlink/internal/list.h>

/* No such label, column or row. */
#define QL_NONE SIZE_MAX

/* All zero is empty. */
typedef struct {
    size_t count;
    ql_writer text;         /* the words, each with its zero byte */
    QL_LIST(size_t) starts; /* where each lies in `text` */
    size_t *slots;          /* an open hash table of numbers plus one, at most half full */
    size_t slot_count;      /* a power of two */
} ql_labels;

/* The word's number, old or new. QL_NONE when out of memory. */
size_t ql_labels_add(ql_labels *labels, const char *word);
size_t ql_labels_find(const ql_labels *labels, const char *word);
void ql_labels_free(ql_labels *labels);

/* Valid until the next word is added. */
static inline const char *ql_label(const ql_labels *labels, size_t number) {
    return ql_writer_text(&labels->text) + labels->starts.items[number];
}

/* Whether one of the labels is "yes", which shows that "No" and "NO" are no symbols. */
bool ql_labels_are_answers(const ql_labels *labels);
/* What the spellings of one label share, for the caller to free; NULL when out of memory. It is
 * ql_text_fold's, but a symbol such as "Co" or "mPa" has only its own spelling. */
char *ql_label_fold(const char *label, bool answers);

/* Finds words in a set as people retype them: exactly, or else by ql_text_fold. */
typedef struct {
    const ql_labels *labels;
    bool cells, answers;
    ql_labels folded;
    size_t *owners;  /* for each folded word its label, or QL_NONE where several fold alike */
    size_t alike[2]; /* the first two labels that fold alike; QL_NONE if none do */
} ql_matcher;

/* The matcher borrows the labels, and needs freeing even after a failure. */
ql_status ql_matcher_start(ql_matcher *matcher, const ql_labels *labels);
/* For a column's labels. If its table is `interpreted`, they match by ql_label_fold, and whole numbers
 * whatever their leading zeros. */
ql_status ql_matcher_start_cells(ql_matcher *matcher, const ql_labels *labels, bool interpreted);
ql_status ql_matcher_find(const ql_matcher *matcher, const char *word, size_t *number);
void ql_matcher_free(ql_matcher *matcher);

#endif
