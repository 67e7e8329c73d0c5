#include "checkpoint/best_files.h"

#include "result/sources.h"

/* ---- Ranking ---- */

static bool dominates(const ql_problem *problem, const double *a, const double *b) {
    bool better = false;
    for (size_t i = 0; i < problem->objective_count; i++) {
        if (problem->objectives[i].maximize ? a[i] < b[i] : a[i] > b[i])
            return false;
        better |= a[i] != b[i];
    }
    return better;
}

/* Failures, the fresh scores of each finalist, and all other trials are ranked apart from each other. */
static bool outranks(const ql_problem *problem, const ql_scored *a, const ql_scored *b) {
    if (a->failed || b->failed)
        return a->failed && b->failed && a->id < b->id;
    if (ql_contest_of(a->id) || ql_contest_of(b->id))
        return ql_contest_of(a->id) == ql_contest_of(b->id) && a->id < b->id &&
               ql_same_candidate(problem, a, b);
    ql_level first = ql_level_of(problem, a), second = ql_level_of(problem, b);
    if (first.violation != second.violation)
        return first.violation < second.violation;
    if (problem->objective_count > 1)
        return first.violation > 0 ? a->id < b->id : dominates(problem, a->values, b->values);
    return first.cost != second.cost ? first.cost < second.cost : a->id < b->id;
}

static bool is_unobserved(const ql_study_facts *facts, uint64_t id) {
    return id >= facts->first_unobserved && id < QL_CONTEST_IDS;
}

/* The study may break a tie in another way, and a full front may hold a member that is dominated. */
static bool is_winner(const ql_problem *problem, const ql_study_facts *facts, const ql_ranked_trial *ranked) {
    const ql_scored *winners = &facts->totals->progress.best;
    size_t count =
        facts->totals->front ? ql_front_members(facts->totals->front, &winners) : winners->genome != NULL;
    for (size_t i = 0; i < count; i++)
        if (problem->noisy ? winners[i].id == ranked->origin && facts->finalist_count == 0
                           : ql_same_candidate(problem, &winners[i], &ranked->trial))
            return true;
    return false;
}

static bool has_lost(const ql_best_files *self, const ql_problem *problem, const ql_study_facts *facts,
                     const ql_ranked_trial *ranked) {
    uint64_t contest = ql_contest_of(ranked->trial.id), places = (uint64_t)problem->keep_best;
    if (ranked->trial.failed)
        return ranked->outranked >= places;
    if (contest)
        return ranked->outranked > 0 || contest != self->contest;
    if (problem->objective_count == 1)
        return ranked->outranked >= places && !is_winner(problem, facts, ranked);
    return ranked->outranked > 0 && !is_unobserved(facts, ranked->trial.id) &&
           !is_winner(problem, facts, ranked);
}

static void release(ql_ranked_trial *ranked) {
    ql_blob_release(ranked->trial.genome);
    free((double *)ranked->trial.values);
}

static void review(ql_best_files *self, const ql_method *method, const ql_study_facts *facts) {
    ql_ranked_trial *trials = self->trials.items;
    for (size_t i = 0; i < self->trials.count; i++) {
        /* Where trials count in order of id, an earlier one may yet meet a rule that leaves this one out. */
        if (trials[i].counts ||
            (ql_is_ordered(method) && !trials[i].trial.failed && is_unobserved(facts, trials[i].trial.id)))
            continue;
        trials[i].counts = true;
        for (size_t other = 0; other < self->trials.count; other++) {
            bool ahead = outranks(method->problem, &trials[i].trial, &trials[other].trial);
            trials[other].outranked += ahead;
            self->has_new_leader |= ahead;
        }
    }
    size_t kept = 0;
    for (size_t i = 0; i < self->trials.count; i++) {
        if (facts->stale || !has_lost(self, method->problem, facts, &trials[i])) {
            trials[kept++] = trials[i];
        } else {
            release(&trials[i]);
            self->has_losers = true;
        }
    }
    self->trials.count = kept;
}

ql_status ql_best_files_add(ql_best_files *files, const ql_method *method, ql_study *study,
                            const ql_event *event) {
    if (!method || !method->problem->keep_best || !ql_event_is_ending(event))
        return QL_OK;
    files->has_losers |= event->kind == QL_EVENT_PRUNED;
    if (event->kind == QL_EVENT_PRUNED)
        return QL_OK;
    const ql_problem *problem = method->problem;
    ql_study_facts facts = ql_study_look(study);
    review(files, method, &facts);
    QL_TRY(ql_list_reserve(&files->trials, 1));
    double *values = calloc(problem->value_count, sizeof *values);
    if (!values)
        return ql_out_of_memory();
    ql_ranked_trial added = {
        {.id = event->trial.id,
         .genome = ql_blob_hold(event->trial.genome),
         .values = memcpy(values, event->trial.values, problem->value_count * sizeof *values),
         .failed = event->trial.failed},
        .origin = ql_origin_of(event)};
    for (size_t i = 0; i < files->trials.count; i++)
        added.outranked +=
            files->trials.items[i].counts && outranks(problem, &files->trials.items[i].trial, &added.trial);
    files->trials.items[files->trials.count++] = added;
    if (ql_contest_of(added.trial.id) && !added.trial.failed)
        files->contest = ql_contest_of(added.trial.id);
    return QL_OK;
}

/* While the population is scored again, the files of the old program's best are still the best there are. */
bool ql_best_files_review(ql_best_files *files, const ql_method *method, ql_study *study) {
    if (!method || !method->problem->keep_best)
        return false;
    ql_study_facts facts = ql_study_look(study);
    files->has_new_leader |= facts.stale;
    if (facts.stale || !facts.fit_to_save)
        return false;
    if (ql_study_has_ended(study) && !ql_is_ordered(method))
        facts.first_unobserved = UINT64_MAX;
    review(files, method, &facts);
    return files->has_losers || ql_study_has_ended(study);
}

void ql_best_files_clear(ql_best_files *files) {
    for (size_t i = 0; i < files->trials.count; i++)
        release(&files->trials.items[i]);
    ql_list_free(&files->trials);
    *files = (ql_best_files){0};
}

/* ---- The disk ---- */

typedef struct {
    const ql_best_files *files;
    const ql_study_facts *facts;
    bool parks;
} dropping;

static ql_kept_fate fate_of(void *context, uint64_t id) {
    const dropping *self = context;
    for (size_t i = 0; i < self->files->trials.count; i++)
        if (self->files->trials.items[i].trial.id == id)
            return self->parks && is_unobserved(self->facts, id) ? QL_KEPT_PARKED : QL_KEPT_STAYS;
    return QL_KEPT_GOES;
}

/* A crash must not take back the ending of the trial for whose sake another's files were removed. */
ql_status ql_best_files_drop(ql_best_files *files, ql_study *study, ql_journal *journal) {
    QL_TRY(files->has_new_leader ? ql_journal_sync(journal) : ql_journal_flush(journal));
    files->has_new_leader = files->has_losers = false;
    ql_study_facts facts = ql_study_look(study);
    return ql_journal_sift(journal, fate_of,
                           &(dropping){files, &facts, facts.omits_unobserved && ql_study_has_ended(study)});
}
