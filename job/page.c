#include "page.h"
#include "result/result.h"

#include <quadlink/internal/pace.h>
#include <quadlink/internal/report.h>

/* A pause is so many times as long as the work before it. */
enum { PAUSE_FOR_WRITING = 250, PAUSE_FOR_IMPORTANCE = 500 };
#define SHORTEST_PAUSE (3 * QL_SECOND / 2)
#define USUAL_PAUSE (30 * QL_SECOND)
/* One stall of the disk, or a suspension, must not leave the page stale for long. */
#define LONGEST_PAUSE (300 * QL_SECOND)

void ql_run_page_begin(ql_run_page *page) {
    const ql_checkpointer *checkpointer = page->checkpointer;
    const ql_job *job = checkpointer->job;
    ql_run_page_clear(page);
    page->began = ql_real_now();
    page->next_write = page->began + QL_SECOND / 2;
    if (checkpointer->history && ql_history_flush(checkpointer->history) == QL_OK)
        (void)ql_run_record_read(checkpointer->folder.path, job->trains_network ? NULL : job->problem, false,
                                 &page->record);
}

void ql_run_page_add(ql_run_page *page, const ql_event *event) {
    if (page->record && ql_run_record_add(page->record, event, page->checkpointer->edition) != QL_OK)
        ql_run_page_clear(page);
}

static ql_time within(ql_time time, ql_time least, ql_time most) {
    return time < least ? least : time > most ? most : time;
}

static void renew_importance(ql_run_page *page, ql_result *result) {
    ql_time start = ql_real_now();
    if (start < page->next_importance) {
        if (page->importance)
            json_object_set(result->document, "importance", page->importance);
        return;
    }
    (void)ql_result_add_importance(result, page->checkpointer->job, page->checkpointer->state.study);
    json_decref(page->importance);
    page->importance = json_incref(json_object_get(result->document, "importance"));
    page->next_importance = start + within(PAUSE_FOR_IMPORTANCE * (ql_real_now() - start), 0, LONGEST_PAUSE);
}

/* Taking a hypervolume may move the reference point, and the search must not depend on when a page is
 * written. */
static void add_front(ql_checkpointer *checkpointer, ql_result *result) {
    const ql_front *front = ql_study_look(checkpointer->state.study).totals->front;
    ql_totals copy = {0};
    if (front && ql_front_copy(front, &copy.front) == QL_OK)
        (void)ql_result_add_front(result, checkpointer->job->problem, &copy, &checkpointer->sources);
    ql_front_free(copy.front);
}

static void write_live(ql_run_page *page, ql_result *result) {
    ql_checkpointer *checkpointer = page->checkpointer;
    renew_importance(page, result);
    ql_time start = ql_real_now();
    add_front(checkpointer, result);
    /* An old run changes slowly, and its disk may be shared. */
    ql_time least = within((start - page->began) / 100, SHORTEST_PAUSE, USUAL_PAUSE);
    ql_time expected = within(2 * page->pause, USUAL_PAUSE, LONGEST_PAUSE);
    (void)ql_report_write(&(ql_report_sources){&checkpointer->folder, result->document, page->record,
                                               result->front, (double)expected / QL_SECOND});
    page->pause = within(PAUSE_FOR_WRITING * (ql_real_now() - start), least, LONGEST_PAUSE);
    page->next_write = start + page->pause;
    page->stale = start + USUAL_PAUSE;
}

void ql_run_page_tend(ql_run_page *page, json_t *status) {
    uint64_t evaluations = (uint64_t)json_integer_value(json_object_get(status, "evaluations"));
    ql_time now = ql_real_now();
    if (!page->record || now < page->next_write || (evaluations == page->evaluations && now < page->stale))
        return;
    page->evaluations = evaluations;
    ql_result *result = calloc(1, sizeof *result);
    if (!result)
        return;
    result->document = json_incref(status);
    write_live(page, result);
    ql_result_free(result);
}

ql_status ql_run_page_finish(ql_run_page *page, const ql_result *result) {
    return ql_report_write(&(ql_report_sources){&page->checkpointer->folder, result->document, page->record,
                                                .front = result->front});
}

void ql_run_page_clear(ql_run_page *page) {
    ql_run_record_free(page->record);
    json_decref(page->importance);
    *page = (ql_run_page){.checkpointer = page->checkpointer};
}
