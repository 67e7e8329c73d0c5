/* A run's report.html, while it goes and at its end. No run fails for want of its page, which can be made
 * again. */
#ifndef JOB_PAGE_H
#define JOB_PAGE_H

#include "checkpoint/checkpointer.h"

#include <quadlink/internal/run_record.h>

/* All zero, but for the checkpointer, until it is begun. One caller at a time. */
typedef struct {
    ql_checkpointer *checkpointer;
    ql_run_record *record; /* NULL if there is no folder, or it could not be kept */
    json_t *importance;    /* the last that was worked out, or NULL */
    ql_time began, next_write, next_importance, stale; /* by the real clock */
    ql_time pause;                                     /* after the last page */
    uint64_t evaluations;                              /* in the last page */
} ql_run_page;

/* Once the checkpointer is open, or has begun again. It reads the folder's files. */
void ql_run_page_begin(ql_run_page *page);
/* Each event that the checkpointer has taken since. */
void ql_run_page_add(ql_run_page *page, const ql_event *event);
/* Writes the page if it is due, which is so seldom that this takes under a hundredth of the run's time. It
 * may block. `status` is the run's, and gains members. */
void ql_run_page_tend(ql_run_page *page, json_t *status);
/* Once the result is stored. The error is for the user's information. */
ql_status ql_run_page_finish(ql_run_page *page, const ql_result *result);
void ql_run_page_clear(ql_run_page *page);

#endif
