#include "again/again.h"
#include "checkpoint/ending.h"
#include "checkpoint/file.h"
#include "result/result.h"

#include <quadlink/internal/journal.h>

#include <inttypes.h>

typedef struct {
    const ql_problem *problem;
    const char *folder;
    uint32_t edition;
    bool finished;
    ql_study_facts facts;
    bool best_is_unsaved; /* it came from the journal */
    ql_sources sources;
    ql_recorded *found;
} finding;

static ql_status read_journal(finding *self, ql_recall_visitor *visit) {
    return self->problem->expensive ? ql_journal_recall(self->folder, self->problem, visit, self, NULL)
                                    : QL_OK;
}

/* ---- The best ---- */

/* The journal of an unfinished run goes beyond its checkpoint. Its order is that in which trials ended. */
static ql_status follow_best(void *context, const ql_event *event, uint32_t edition) {
    finding *self = context;
    const ql_scored *best = &self->facts.totals->progress.best, *trial = &event->trial;
    if (edition != self->edition || event->kind != QL_EVENT_DONE)
        return QL_OK;
    if (!self->finished && !ql_contest_of(trial->id) &&
        (!best->genome || ql_better(self->problem, trial, best) ||
         (self->best_is_unsaved && trial->id < best->id && !ql_better(self->problem, best, trial)))) {
        ql_totals_set_best(self->facts.totals, self->problem, trial);
        self->best_is_unsaved = true;
    }
    return ql_sources_add(&self->sources, self->problem, event, best);
}

static ql_status find_best_id(finding *self, uint64_t *id) {
    if (self->problem->objective_count > 1)
        return ql_fail(QL_INVALID,
                       "the run in %s has several objectives, and so no one best; give an id from its "
                       "front.csv",
                       self->folder);
    QL_TRY(read_journal(self, follow_best));
    const ql_scored *best = &self->facts.totals->progress.best;
    if (!best->genome)
        return ql_fail(QL_INVALID, "the run in %s has saved no evaluation that succeeded, so it has no best",
                       self->folder);
    *id = ql_sources_find(&self->sources, self->problem, best, self->facts.finalist_count > 0, NULL);
    return QL_OK;
}

/* ---- By id ---- */

static ql_status take(finding *self, const ql_scored *trial, const char *status, ql_reader notes) {
    ql_recorded *found = self->found;
    ql_recorded_clear(found);
    found->trial = (ql_chosen_trial){.id = trial->id, .genome = ql_blob_hold(trial->genome)};
    found->outcome = json_pack("{so so so}", "status", ql_json_text(status), "values",
                               trial->values && !trial->failed ? ql_values_json(self->problem, trial->values)
                                                               : json_object(),
                               "notes", ql_notes_json(notes));
    return found->outcome ? QL_OK : ql_out_of_memory();
}

/* The last event with its point is the one that stands. */
static ql_status take_if_wanted(void *context, const ql_event *event, uint32_t edition) {
    finding *self = context;
    ql_recorded *found = self->found;
    bool ending = ql_event_is_ending(event);
    if (event->trial.id != found->trial.id || (!ending && event->kind != QL_EVENT_ASKED))
        return QL_OK;
    QL_TRY(take(self, &event->trial, ending ? event->trace.status : "unfinished", event->trace.notes));
    found->trial.parent_count = event->parent_count;
    memcpy(found->trial.parents, event->parents, sizeof event->parents);
    if (event->kind == QL_EVENT_FAILED)
        found->outcome = ql_json_with(found->outcome, "cause", ql_json_text(event->trace.cause));
    if (edition != self->edition)
        found->outcome = ql_json_with(found->outcome, "outdated", json_true());
    return found->outcome ? QL_OK : ql_out_of_memory();
}

static ql_status take_among(finding *self, const ql_scored *points, size_t count) {
    for (const ql_scored *point = points; count > 0 && !self->found->outcome; point++, count--)
        if (point->genome && point->id == self->found->trial.id)
            return take(self, point, point->failed ? "failed" : "ok", (ql_reader){0});
    return QL_OK;
}

/* Known results and the candidates of a cheap fitness are in no journal. */
static ql_status take_from_study(finding *self) {
    const ql_study_facts *facts = &self->facts;
    const ql_scored *members = NULL;
    size_t count = facts->totals->front ? ql_front_members(facts->totals->front, &members) : 0;
    QL_TRY(take_among(self, members, count));
    QL_TRY(take_among(self, &facts->totals->progress.best, 1));
    for (size_t i = 0; i < facts->finalist_count; i++)
        QL_TRY(take_among(self, &facts->finalists[i].mean, 1));
    return take_among(self, facts->known->items, facts->known->count);
}

static ql_status find(finding *self, const char *which) {
    enum { MOST_DIGITS = 19 };
    uint64_t *id = &self->found->trial.id;
    size_t digits = strspn(which, "0123456789");
    if (strcmp(which, "best") == 0)
        QL_TRY(find_best_id(self, id));
    else if (digits > 0 && digits <= MOST_DIGITS && !which[digits])
        *id = strtoull(which, NULL, 10);
    else
        return ql_fail(QL_INVALID, "\"%.60s\" names no candidate; write best, or an id", which);
    QL_TRY(read_journal(self, take_if_wanted));
    QL_TRY(take_from_study(self));
    if (self->found->outcome)
        return QL_OK;
    return ql_fail(QL_INVALID, "the run in %s has no candidate %" PRIu64 "; %s", self->folder, *id,
                   self->problem->expensive
                       ? "its evaluations.csv lists the ids"
                       : "a fitness that is not expensive keeps only its best, its finalists or its front");
}

ql_status ql_recorded_find(ql_recorded *recorded, const ql_job *job, const char *folder, ql_reader sections,
                           const char *which) {
    ql_reader journal = ql_section_find(sections, QL_SECTION_JOURNAL),
              ending = ql_section_find(sections, QL_SECTION_ENDING);
    ql_get_u64(&journal);
    ql_get_u64(&ending);
    finding self = {job->problem, folder, ql_get_u32(&journal), !ending.failed, .found = recorded};
    ql_search_state state;
    ql_search_accounts accounts = {0};
    ql_status status = ql_search_state_start(job, (ql_study_listener){0}, &state);
    if (status == QL_OK)
        status = ql_search_state_load(job, sections, &state);
    if (status == QL_OK && self.finished)
        status = ql_ending_load(&ending, state.study, &accounts);
    if (status == QL_OK) {
        self.facts = ql_study_look(state.study);
        status = find(&self, which);
    }
    free(accounts.nodes);
    ql_sources_clear(&self.sources);
    ql_search_state_clear(job, &state);
    return status;
}

void ql_recorded_clear(ql_recorded *recorded) {
    ql_blob_release(recorded->trial.genome);
    json_decref(recorded->outcome);
    *recorded = (ql_recorded){0};
}
