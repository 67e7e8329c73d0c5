/* What the files of this folder share. */
#ifndef REPORT_COMPARE_COMPARED_H
#define REPORT_COMPARE_COMPARED_H

#include "run/sections.h"

#include <quadlink/internal/comparison.h>

typedef struct {
    ql_report *runs;
    size_t count;
    bool alike; /* they have the same objectives, in the same directions */
} ql_compared_runs;

void ql_part_cell(ql_compared_part *part, const char *format, ...) QL_PRINTF(2, 3);
void ql_part_sentence(ql_compared_part *part, const char *format, ...) QL_PRINTF(2, 3);

/* Each fills one part. Their failures for want of memory are left in its writers. */
void ql_compare_outcomes(const ql_compared_runs *compared, ql_compared_part *part);
void ql_compare_jobs(const ql_compared_runs *compared, ql_compared_part *part);
void ql_compare_answers(const ql_compared_runs *compared, ql_compared_part *part);

/* Whether their scores are on one scale, which for fronts needs one reference point. */
bool ql_compared_scores_agree(const ql_compared_runs *compared);

ql_status ql_comparison_page_save(const ql_compared_runs *compared, const ql_comparison *comparison,
                                  const char *path);

/* Either may be NULL. The order of a map's keys does not count. */
bool ql_same_setting(const ql_yaml *one, const ql_yaml *other);

#endif
