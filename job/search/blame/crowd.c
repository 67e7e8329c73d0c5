/* With fewer licences than nodes, a good candidate fails because others are running. Such a failure is called
 * a refusal once its candidate has succeeded. When refusals are frequent, trials wait here so that only so
 * many run at once, and the largest number that works is found by bisection. */
#include "search/blame/blame.h"

static size_t at_least_one(size_t count) {
    return count ? count : 1;
}

/* ---- Finding the limit ---- */

static void set_limit(ql_blame *blame, size_t limit) {
    blame->crowd.limit = limit;
    blame->crowd.seen = (ql_crowd_evidence){.since = blame->round};
}

/* If those that got a licence at the start all failed in the same words, nothing showed up the others. A run
 * that has come far is not given up for that. */
static void doubt_start(ql_blame *blame) {
    enum { MOST_LOST_FOR_EACH = 4 };
    ql_study_facts facts = ql_study_look(blame->study);
    if (blame->began_singly || !blame->callbacks->begin_again ||
        blame->told > MOST_LOST_FOR_EACH * blame->crowded_failures)
        return;
    for (size_t i = 0; i < facts.early_failure_count; i++)
        for (const ql_failure_kind *kind = blame->kinds.items; kind < blame->kinds.items + blame->kinds.count;
             kind++)
            blame->began_in_outage |= kind->refuted && kind->digest == facts.early_failures[i].cause_digest;
}

static void lower_limit(ql_blame *blame) {
    doubt_start(blame);
    ql_crowd *crowd = &blame->crowd;
    size_t refused = crowd->seen.largest_refused;
    /* The first refusals may have come from brief outages, so their number is tried again later. */
    crowd->too_many = crowd->limit ? refused : 0;
    crowd->usual = crowd->limit ? crowd->usual : refused;
    crowd->enough = crowd->enough < refused && crowd->limit ? crowd->enough : 0;
    set_limit(blame, (crowd->enough + refused) / 2);
}

/* The limit has worked for a while. Licences may also be freed, so even a settled one is raised at times. */
static void raise_limit(ql_blame *blame) {
    enum { SETTLED_TURNS = 100 };
    ql_crowd *crowd = &blame->crowd;
    crowd->enough = crowd->limit;
    if (crowd->too_many == crowd->limit + 1) {
        if (!crowd->announced)
            ql_blame_say(
                blame,
                "the program seems to work for only %zu evaluation%s at a time, as when licences are "
                "few; no more are run at once, and the failures that this caused do not count",
                crowd->limit, crowd->limit == 1 ? "" : "s");
        crowd->announced = true;
        if (crowd->seen.full_successes < SETTLED_TURNS * crowd->limit)
            return;
        crowd->too_many = 0;
    }
    size_t next = crowd->too_many ? (crowd->limit + crowd->too_many) / 2 : 2 * crowd->limit;
    set_limit(blame, crowd->limit >= crowd->usual ? 0 : next < crowd->usual ? next : crowd->usual);
}

static void note_refusal(ql_blame *blame, const ql_attempts *attempts) {
    ql_crowd *crowd = &blame->crowd;
    ql_crowd_evidence *seen = &crowd->seen;
    if (attempts->failed_among == 1) {
        crowd->lone_refusals += crowd->limit && attempts->tested_kind;
        return;
    }
    if (attempts->failed_round <= seen->since || (crowd->limit && attempts->failed_among > crowd->limit))
        return;
    seen->refusals++;
    if (attempts->failed_among > seen->largest_refused)
        seen->largest_refused = attempts->failed_among;
    /* All the failures of one outage begin before the first of their candidates succeeds. */
    if (attempts->failed_round > seen->spell_noted) {
        seen->spells++;
        seen->spell_noted = blame->round;
    }
}

void ql_crowd_note_success(ql_blame *blame, const ql_attempts *attempts) {
    enum { LONE_REFUSALS_OF_CHANCE = 3, TURNS = 4, MEMORY_TURNS = 16 };
    ql_crowd *crowd = &blame->crowd;
    ql_crowd_evidence *seen = &crowd->seen;
    if (attempts->failed_among)
        note_refusal(blame, attempts);
    if (!crowd->limit && seen->refusals == 0)
        return;
    seen->successes += attempts->round > seen->since;
    seen->full_successes += attempts->round > seen->since && attempts->among >= crowd->limit;
    bool frequent = seen->refusals >= 2 && 3 * seen->refusals >= seen->successes;
    /* A program that also fails at random when it runs alone gains nothing by a limit. */
    bool useless = crowd->lone_refusals >= LONE_REFUSALS_OF_CHANCE;
    if (!useless && frequent && (crowd->limit || seen->spells >= 2))
        lower_limit(blame);
    else if (useless || (!crowd->limit && seen->successes > MEMORY_TURNS * seen->largest_refused))
        set_limit(blame, 0);
    else if (crowd->limit && seen->full_successes >= TURNS * (crowd->limit + 1) &&
             8 * seen->refusals <= seen->successes)
        raise_limit(blame);
    /* Old successes must not hide that licences have become fewer. */
    if (crowd->limit && seen->successes > MEMORY_TURNS * crowd->limit) {
        seen->successes /= 2;
        seen->refusals /= 2;
    }
}

/* Half of what has worked leaves a margin, since a program need not hold its licence all the time. */
static size_t safe_number(const ql_crowd *crowd) {
    return at_least_one(crowd->enough / 2);
}

bool ql_crowd_had_no_rival(const ql_blame *blame, const ql_attempts *attempts) {
    return attempts->at_most > 0 && attempts->at_most <= safe_number(&blame->crowd);
}

void ql_crowd_thin(const ql_blame *blame, ql_attempts *attempts) {
    size_t half = attempts->among / 2, safe = safe_number(&blame->crowd);
    attempts->next_at_most = half > safe ? half : safe;
}

/* ---- Keeping to it ---- */

static size_t count_controls(const ql_blame *blame) {
    size_t count = 0;
    for (size_t host = 0; host < blame->hosts.count; host++)
        count += blame->hosts.items[host].control != NULL;
    return count;
}

static size_t most_at_once(const ql_crowd *crowd) {
    size_t limit = crowd->limit ? crowd->limit : SIZE_MAX;
    return crowd->tests > 0 && crowd->tests_at_most < limit ? crowd->tests_at_most : limit;
}

/* Trials in the farm's queue may be waiting for the very host that the control is to probe. */
bool ql_crowd_admits_control(const ql_blame *blame) {
    if (!blame->crowd.limit)
        return true;
    size_t setting_out = blame->broken_hosts ? 0 : blame->queued - blame->crowd.waiting.count;
    return blame->running + setting_out + count_controls(blame) < most_at_once(&blame->crowd);
}

ql_status ql_crowd_submit(ql_blame *blame, ql_trials trial) {
    ql_attempts *attempts = ql_attempts_of(trial);
    attempts->at_most = 0;
    if (!blame->crowd.limit)
        return ql_attempt_send(blame, trial);
    QL_TRY(ql_list_append(&blame->crowd.waiting, trial.batch->scored[trial.first].id));
    blame->queued++;
    return QL_OK;
}

void ql_crowd_note_end(ql_blame *blame, const ql_attempts *attempts) {
    blame->crowd.tests -= attempts->at_most > 0;
}

ql_status ql_crowd_tend(ql_blame *blame) {
    ql_crowd *crowd = &blame->crowd;
    while (crowd->waiting.count > 0) {
        ql_trials trial = ql_study_find(blame->study, crowd->waiting.items[0]);
        ql_attempts *attempts = ql_attempts_of(trial);
        size_t most = most_at_once(crowd), own = crowd->limit ? attempts->next_at_most : 0;
        most = own && own < most ? own : most;
        if (blame->running + blame->queued - crowd->waiting.count + count_controls(blame) >= most)
            break;
        ql_list_remove(&crowd->waiting, 0, 1);
        blame->queued--;
        if (own) {
            attempts->at_most = crowd->tests_at_most = most;
            crowd->tests++;
        }
        QL_TRY(ql_attempt_send(blame, trial));
    }
    return QL_OK;
}

ql_status ql_crowd_release(ql_blame *blame) {
    while (blame->crowd.waiting.count > 0) {
        blame->queued--;
        uint64_t id = blame->crowd.waiting.items[--blame->crowd.waiting.count];
        QL_TRY(ql_attempt_void(blame, ql_study_find(blame->study, id)));
    }
    return QL_OK;
}
