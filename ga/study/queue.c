/* The trials of a sequential method. Each is a batch of one, and stays open after it has ended until it is
 * retired: observed by the method, counted in the totals and shown to the stop rules. Outside the steady
 * state they retire in order of id, so nothing that a search decides or reports depends on which ended first.
 */
#include "study/state.h"

static bool is_twin(const ql_batch *batch) {
    return batch->trials->state == QL_TRIAL_KNOWN;
}

/* ---- Retiring ---- */

/* A twin waits for the trial that first had its point. If that one's result has been dropped, as it is when
 * the problem changes, the twin is evaluated after all. */
static ql_status settle_twin(ql_study *study, ql_batch *batch) {
    const ql_cached *known = ql_cache_find(&study->cache, study->problem, batch->scored);
    if (known && known->state != QL_TRIAL_WAITING) {
        ql_cache_recall(&study->cache, study->problem, batch->scored, batch->values);
        if (known->id != batch->scored->id)
            return QL_OK;
        batch->effort = (ql_effort){1, 0, known->state == QL_TRIAL_FAILED, known->state == QL_TRIAL_PRUNED};
        batch->trials->state = known->state;
        study->unretired++;
    } else if (!known && !study->replaying) {
        batch->trials->state = QL_TRIAL_WAITING;
        batch->waiting = batch->unended = 1;
        study->waiting++;
        study->unretired++;
        return ql_cache_put(&study->cache, study->problem, batch->scored, QL_TRIAL_WAITING);
    }
    return QL_OK;
}

static bool a_rule_has_fired(const ql_study *study) {
    return study->observed.progress.stopped_by != QL_RUNNING ||
           ql_stop_check(&study->settings.stop, study->problem, &study->observed) != QL_RUNNING;
}

static bool can_retire(const ql_study *study) {
    return study->phase == QL_SEARCHING && !study->stale;
}

static ql_status retire(ql_study *study, ql_batch *batch) {
    study->unretired -= !is_twin(batch);
    return ql_study_observe(study, batch);
}

ql_status ql_queue_retire(ql_study *study) {
    if (!study->ordered && !study->may_have_ended)
        return QL_OK;
    bool twin_waits = false;
    size_t place = 0;
    while (place < study->open.count && can_retire(study)) {
        ql_batch *batch = study->open.items[place];
        if (study->ordered && a_rule_has_fired(study))
            break;
        QL_TRY(is_twin(batch) ? settle_twin(study, batch) : QL_OK);
        if (batch->scored->values) {
            QL_TRY(retire(study, batch));
        } else if (study->ordered) {
            break;
        } else {
            twin_waits |= is_twin(batch);
            place++;
        }
    }
    study->may_have_ended = twin_waits || place < study->open.count;
    return QL_OK;
}

ql_status ql_queue_retire_after(ql_study *study, ql_batch *batch) {
    if (!study->ordered && !study->may_have_ended && can_retire(study))
        return retire(study, batch);
    study->may_have_ended = true;
    return ql_queue_retire(study);
}

/* ---- Proposing ---- */

static bool is_within_budget(const ql_study *study, uint64_t earlier) {
    const ql_stop_rules *rules = &study->settings.stop;
    return ql_stop_allowance(rules, study->problem, earlier) > 0 &&
           (rules->generations < 0 || earlier < ql_study_generation_end(study, rules->generations));
}

bool ql_queue_may_propose(const ql_study *study) {
    if (study->ordered && (study->method->window > 0 || study->problem->prunes) && study->open.count > 0 &&
        study->open.items[0]->scored->id < ql_study_horizon(study, study->next_id))
        return false;
    return is_within_budget(study, study->observed.progress.evaluations + study->unretired);
}

bool ql_queue_may_hand_out(const ql_study *study, const ql_batch *batch) {
    return is_within_budget(study, study->ordered ? batch->evaluations_before
                                                  : study->observed.progress.evaluations + study->out);
}

/* ---- What has ended and is not retired ---- */

void ql_queue_restore_ending(ql_study *study, ql_batch *batch, ql_trial_state state) {
    batch->trials->state = state;
    batch->scored->values = batch->values;
    batch->scored->failed = state != QL_TRIAL_DONE;
    batch->scored->pruned = state == QL_TRIAL_PRUNED;
    batch->effort = (ql_effort){1, 0, state == QL_TRIAL_FAILED, state == QL_TRIAL_PRUNED};
    batch->waiting = batch->unended = 0;
    study->waiting--;
    study->may_have_ended = true;
}

void ql_queue_forget_endings(ql_study *study) {
    for (size_t i = 0; i < study->open.count; i++) {
        ql_batch *batch = study->open.items[i];
        if (!batch->scored->values)
            continue;
        *batch->scored = (ql_scored){.id = batch->scored->id, .genome = batch->scored->genome};
        batch->trials->state = QL_TRIAL_WAITING;
        batch->effort = (ql_effort){0};
        batch->waiting = batch->unended = 1;
        study->waiting++;
    }
}
