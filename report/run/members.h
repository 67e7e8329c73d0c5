/* The members of a Pareto front, from front.csv: all of them, or as many as a page has room for. */
#ifndef REPORT_RUN_MEMBERS_H
#define REPORT_RUN_MEMBERS_H

#include "record/rows.h"

#include <quadlink/internal/codec.h>
#include <quadlink/internal/list.h>
#include <quadlink/internal/problem.h>

/* All zero is an empty front. */
typedef struct {
    size_t rows, count; /* in the file, and kept */
    size_t width;       /* the problem's parameters and reported values */
    bool has_ids;       /* in one more column */
    size_t stride;
    ql_writer texts;        /* of the cells, each with its zero byte */
    QL_LIST(size_t) starts; /* of each member's cells there */
    QL_LIST(double) values; /* each member's objectives */
} ql_members;

/* Free them either way. */
ql_status ql_members_read(ql_stored_table table, const ql_problem *problem, ql_members *members);
void ql_members_free(ql_members *members);

/* The first of a member's cells. The next begins after its zero byte. */
static inline const char *ql_member_cells(const ql_members *members, size_t member) {
    return (const char *)members->texts.data + members->starts.items[member];
}

static inline const char *ql_next_cell(const char *cell) {
    return cell + strlen(cell) + 1;
}

/* As assets/trials.js has it. */
static inline int64_t ql_member_key(size_t member) {
    return -2 - (int64_t)member;
}

#endif
