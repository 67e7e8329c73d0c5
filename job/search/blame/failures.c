/* A failure is held until it is proven: the program has since worked on the same host. That does not rule out
 * a fault that was over by then, so the first candidate to fail for each cause is also run again, on another
 * host if there is one. If it fails alike, later failures for that cause are believed. If it does not, all
 * are run again. A shortage of licences may be worded like a real failure, so a cause that is believed is
 * audited: it is tested again now and then, and sooner if its failures look like refusals. */
#include "search/blame/blame.h"

#include <stdio.h>

enum {
    DOUBT_WHEN_REFUTED = 8,
    OFTEN_REFUTED =
        3, /* as where there are fewer licences than nodes; belief then takes four times the evidence */
    MOST_TESTS = 40,
    MOST_RECURRENCES =
        3, /* a candidate that fails alike so many more times is at fault, whatever the doubt */
    MOST_KILLS = 3,
    MOST_FAULTS_LED = 8, /* so is one after which its host breaks, again and again */
    KINDS_TESTED_FREELY = 3,
    MOST_KINDS = 256
};

/* ---- Kinds ---- */

/* Causes beyond the limit share the last place. */
static ql_status find_kind(ql_blame *blame, const ql_trace *trace, size_t *place) {
    uint64_t digest = ql_cause_digest(trace->cause);
    for (*place = 0; *place < blame->kinds.count; ++*place)
        if (blame->kinds.items[*place].digest == digest || *place == MOST_KINDS - 1)
            return QL_OK;
    return ql_list_append(&blame->kinds, ((ql_failure_kind){.digest = digest, .doubt = 1}));
}

static uint32_t evidence_for(const ql_failure_kind *kind, uint32_t usual) {
    return kind->refuted >= OFTEN_REFUTED ? 4 * usual : usual;
}

bool ql_failures_note_leftover(ql_blame *blame, const ql_trace *trace) {
    if (!strstr(trace->cause, "File exists") && !strstr(trace->cause, "already exists"))
        return false;
    if (!blame->cannot_repeat)
        ql_blame_say(blame,
                     "the program cannot run a candidate twice, so every failure will count, even in an "
                     "outage: %.300s",
                     trace->cause);
    return blame->cannot_repeat = true;
}

static void refute(ql_failure_kind *kind) {
    kind->refuted++;
    kind->doubt = evidence_for(kind, DOUBT_WHEN_REFUTED);
    kind->checker = 0;
}

bool ql_failures_can_afford(const ql_blame *blame, unsigned percent) {
    return (blame->wasted + 1) * 100 <= blame->told * percent;
}

/* A program that words every failure anew must not have them all run twice. */
bool ql_failure_is_familiar(const ql_blame *blame, const ql_held_failure *failure) {
    const ql_failure_kind *kind = &blame->kinds.items[failure->kind];
    if (blame->crowd.limit && kind->refuted)
        return blame->cannot_repeat;
    return blame->cannot_repeat || kind->doubt == 0 ||
           (!kind->refuted && !kind->checker && blame->kinds_tested >= KINDS_TESTED_FREELY &&
            !ql_failures_can_afford(blame, QL_FREE_CHECKS));
}

static bool was_seen_on(const ql_failure_kind *kind, int host) {
    for (size_t i = 0; i < kind->hosts.count; i++)
        if (kind->hosts.items[i] == host)
            return true;
    return false;
}

/* ---- Holding ---- */

static ql_trace trace_of(const ql_held_failure *failure) {
    ql_trace trace;
    ql_reader in = ql_reader_of(failure->trace->data, failure->trace->size);
    ql_trace_get(&in, &trace);
    return trace;
}

static ql_status repeat(ql_blame *blame, ql_trials trial, int avoided) {
    blame->accounts->repeats++;
    ql_attempts_of(trial)->avoided = ql_choose_host(avoided);
    return ql_attempt_void(blame, trial);
}

ql_status ql_failures_add(ql_blame *blame, ql_trials trial, const ql_task_result *event,
                          const ql_trace *trace) {
    ql_attempts *attempts = ql_attempts_of(trial);
    ql_host_state *host = &blame->hosts.items[event->host];
    attempts->failed_among = attempts->among;
    attempts->failed_round = attempts->round;
    attempts->doubted = (ql_host_choice){0};
    if (host->broken || attempts->round <= host->void_until)
        return repeat(blame, trial, -1);
    if (strcmp(trace->status, QL_TRACE_KILLED) == 0 && ++attempts->kills < MOST_KILLS)
        return repeat(blame, trial, event->host);
    if (attempts->tested_kind)
        ql_failures_note_leftover(blame, trace);
    ql_held_failure failure = {event->id,   attempts->round,   event->node,
                               event->host, ql_step_of(trial), .proven = false};
    QL_TRY(find_kind(blame, trace, &failure.kind));
    ql_failure_kind *kind = &blame->kinds.items[failure.kind];
    if (!ql_study_look(blame->study).known_good && !was_seen_on(kind, event->host))
        QL_TRY(ql_list_append(&kind->hosts, event->host));
    QL_TRY(ql_list_reserve(&blame->held, 1));
    if (!(failure.trace = ql_trace_blob(trace)))
        return ql_out_of_memory();
    blame->held.items[blame->held.count++] = failure;
    host->unproven++;
    return QL_OK;
}

void ql_failures_note_success(ql_blame *blame, ql_trials trial) {
    size_t tested = ql_attempts_of(trial)->tested_kind;
    if (tested)
        refute(&blame->kinds.items[tested - 1]);
}

void ql_failures_prove(ql_blame *blame, int host, uint64_t round, uint64_t steps) {
    size_t *unproven = &blame->hosts.items[host].unproven;
    for (size_t i = 0; i<blame->held.count && * unproven> 0; i++) {
        ql_held_failure *failure = &blame->held.items[i];
        if (failure->host == host && !failure->proven && failure->round <= round &&
            (steps >> failure->step & 1)) {
            failure->proven = true;
            --*unproven;
            ql_blame_weigh(blame, true);
        }
    }
}

/* ---- Deciding ---- */

/* Clears `held` if it has dealt with the failure. */
typedef ql_status decision(ql_blame *blame, const ql_held_failure *failure, ql_trials trial, void *arg,
                           bool *held);

static ql_status decide_each(ql_blame *blame, decision *decide, void *arg) {
    ql_status status = QL_OK;
    size_t kept = 0;
    for (size_t i = 0; i < blame->held.count; i++) {
        ql_held_failure failure = blame->held.items[i];
        ql_trials trial = ql_study_find(blame->study, failure.id);
        bool held = trial.count > 0;
        if (held && status == QL_OK)
            status = decide(blame, &failure, trial, arg, &held);
        if (held) {
            blame->held.items[kept++] = failure;
        } else {
            blame->hosts.items[failure.host].unproven -= !failure.proven;
            ql_blob_release(failure.trace);
        }
    }
    blame->held.count = kept;
    return status;
}

static ql_status believe(ql_blame *blame, const ql_held_failure *failure, ql_trials trial) {
    return ql_attempt_fail(blame, trial, failure->node, failure->host, trace_of(failure),
                           &blame->kinds.items[failure->kind].shown);
}

typedef struct {
    int host;
    bool leads; /* the next of its failures is the first since the program worked there */
} voiding;

static ql_status void_if_unproven(ql_blame *blame, const ql_held_failure *failure, ql_trials trial, void *arg,
                                  bool *held) {
    voiding *self = arg;
    if ((*held = failure->host != self->host || failure->proven))
        return QL_OK;
    ql_attempts *attempts = ql_attempts_of(trial);
    /* One outage counts once, however many hosts it meets the trial on. */
    if (self->leads && (attempts->faults_led == 0 || attempts->recoveries_seen != blame->recoveries)) {
        attempts->faults_led++;
        attempts->recoveries_seen = blame->recoveries;
    }
    attempts->kills = 0;
    self->leads = false;
    return attempts->faults_led < MOST_FAULTS_LED ? repeat(blame, trial, -1) : believe(blame, failure, trial);
}

ql_status ql_failures_void(ql_blame *blame, int host, const ql_trace *trace) {
    size_t kind;
    QL_TRY(find_kind(blame, trace, &kind));
    refute(&blame->kinds.items[kind]);
    return decide_each(blame, void_if_unproven, &(voiding){host, blame->hosts.items[host].worked != 0});
}

static ql_status move_if_unproven(ql_blame *blame, const ql_held_failure *failure, ql_trials trial, void *arg,
                                  bool *held) {
    const int *hosts = arg;
    if ((*held = failure->host != hosts[0] || failure->proven))
        return QL_OK;
    ql_host_state *state = &blame->hosts.items[failure->host];
    snprintf(state->doubt, sizeof state->doubt, "%s", trace_of(failure).cause);
    ql_attempts_of(trial)->doubted = ql_choose_host(failure->host);
    ql_attempts_of(trial)->only = ql_choose_host(hosts[1]);
    return repeat(blame, trial, -1);
}

ql_status ql_failures_move(ql_blame *blame, int host, int other) {
    return decide_each(blame, move_if_unproven, (int[]){host, other});
}

/* The trial was run again to test a kind of failure, and this is how that came out. */
static void conclude_test(ql_blame *blame, const ql_held_failure *failure, ql_attempts *attempts) {
    ql_failure_kind *tested = &blame->kinds.items[attempts->tested_kind - 1];
    /* A failure shows little while others of its kind are succeeding at their second go. */
    bool telling = tested->refuted == attempts->refuted_at_test;
    attempts->recurrences = telling ? attempts->recurrences + 1 : 0;
    blame->kinds_tested += !tested->refuted && !tested->was_tested;
    double seconds = trace_of(failure).seconds;
    tested->quickest_test = tested->was_tested ? fmin(tested->quickest_test, seconds) : seconds;
    tested->was_tested = true;
    blame->wasted++;
    if (attempts->tested_kind - 1 != failure->kind) {
        /* The program may word every failure anew. So other words show that the first were not the
         * candidate's own only if they are those of real failures. */
        if (tested->doubt > 0 && !tested->refuted && blame->kinds.items[failure->kind].doubt == 0)
            refute(tested);
    } else if (telling && tested->doubt > 0 && failure->round > tested->doubt_lowered) {
        /* Tests that ran together count as one, since they may all have waited for the same licence. */
        tested->doubt--;
        tested->doubt_lowered = blame->round - 1;
    }
    tested->checker = 0;
    attempts->tested_kind = 0;
}

/* Where trials go singly, nodes are kept idle only for the tests of the first few kinds. */
static bool may_hold_up_others(const ql_blame *blame) {
    return blame->kinds_tested < KINDS_TESTED_FREELY;
}

/* The first test of a kind settles it, so it runs alone: beside others it might fail only for want of a
 * licence. But a run whose trials go singly does not wait for trials that seem to hang. */
static bool must_wait_to_test(ql_blame *blame, const ql_failure_kind *kind) {
    if (kind->refuted || kind->checker || (ql_job_goes_singly(blame->job) && !may_hold_up_others(blame)))
        return kind->checker;
    bool hang = ql_job_goes_singly(blame->job) &&
                (double)(blame->now - blame->last_start) / QL_SECOND > 5 + 3 * blame->longest_seconds;
    bool busy = blame->changed || blame->queued > 0 || (blame->running > 0 && !hang);
    for (size_t host = 0; host < blame->hosts.count; host++)
        busy |= blame->hosts.items[host].control && !blame->hosts.items[host].broken;
    for (size_t i = 0; i < blame->kinds.count; i++)
        busy |= blame->kinds.items[i].checker > 0;
    blame->test_waits |= busy && ql_job_goes_singly(blame->job);
    return busy;
}

bool ql_failures_test_is_under_way(const ql_blame *blame) {
    size_t tests = 0;
    for (size_t i = 0; i < blame->kinds.count; i++)
        tests += blame->kinds.items[i].checker > 0;
    for (size_t i = 0; i < blame->held.count && tests > 0; i++)
        for (size_t kind = 0; kind < blame->kinds.count; kind++)
            tests -= blame->kinds.items[kind].checker == 1 + blame->held.items[i].id;
    return tests > 0;
}

size_t ql_failures_room(const ql_blame *blame, size_t room) {
    size_t most = blame->test_waits ? 0 : room;
    for (size_t i = 0; i < blame->kinds.count && may_hold_up_others(blame); i++) {
        uint64_t checker = blame->kinds.items[i].checker;
        if (checker && ql_study_find(blame->study, checker - 1).count == 0)
            return room > 0;
        most = checker ? 0 : most;
    }
    return most;
}

/* A test keeps other nodes idle, so audits become ever rarer. Refusals tend to be quick, and therefore many.
 */
static void consider_audit(ql_blame *blame, const ql_held_failure *failure, const ql_attempts *attempts) {
    enum { FIRST_DUE = 40, SPACING = 3, MOST_ON_SUSPICION = 3 };
    ql_failure_kind *kind = &blame->kinds.items[failure->kind];
    if (kind->doubt > 0 || attempts->tests > 0 || attempts->among < 2)
        return;
    bool suspicious = blame->failure_rate > 0.6 || 2 * trace_of(failure).seconds + 0.01 < kind->quickest_test;
    if (blame->told >= FIRST_DUE && blame->told >= blame->audit_due &&
        ql_failures_can_afford(blame, QL_SUSPICIOUS_CHECKS)) {
        blame->audit_due = SPACING * blame->told;
        blame->suspicious_audits = 0;
        kind->doubt = 1;
    } else if (suspicious && blame->suspicious_audits < MOST_ON_SUSPICION) {
        blame->suspicious_audits++;
        kind->doubt = 1;
    }
}

static ql_status decide_if_proven(ql_blame *blame, const ql_held_failure *failure, ql_trials trial, void *arg,
                                  bool *held) {
    (void)arg;
    if (!failure->proven)
        return QL_OK;
    ql_attempts *attempts = ql_attempts_of(trial);
    ql_failure_kind *kind = &blame->kinds.items[failure->kind];
    if (attempts->tested_kind)
        conclude_test(blame, failure, attempts);
    consider_audit(blame, failure, attempts);
    bool contested = blame->crowd.limit && kind->refuted;
    bool believed = ql_failure_is_familiar(blame, failure) ||
                    (contested && ql_crowd_had_no_rival(blame, attempts)) ||
                    attempts->recurrences >=
                        (kind->refuted ? evidence_for(kind, DOUBT_WHEN_REFUTED) : MOST_RECURRENCES) ||
                    attempts->tests >= MOST_TESTS || attempts->kills >= MOST_KILLS;
    if ((*held = !believed && must_wait_to_test(blame, kind)))
        return QL_OK;
    if (believed)
        return believe(blame, failure, trial);
    attempts->tested_kind = 1 + failure->kind;
    attempts->tests++;
    if (contested)
        ql_crowd_thin(blame, attempts);
    attempts->refuted_at_test = kind->refuted;
    kind->checker = kind->refuted ? 0 : 1 + failure->id;
    return repeat(blame, trial, failure->host);
}

/* While nothing has succeeded there is no control. A failure may still be its host's fault, so it is tried
 * where that cause has not been seen. */
static ql_status decide_without_control(ql_blame *blame, const ql_held_failure *failure, ql_trials trial,
                                        void *arg, bool *held) {
    size_t *turn = arg;
    ql_attempts *attempts = ql_attempts_of(trial);
    bool settled = attempts->recurrences >= MOST_RECURRENCES;
    for (size_t tried = 0; !settled && tried < blame->hosts.count; tried++) {
        int host = (int)((*turn)++ % blame->hosts.count);
        if (ql_host_suits(blame, host, failure->step, failure->step) && !blame->hosts.items[host].broken &&
            !was_seen_on(&blame->kinds.items[failure->kind], host)) {
            *held = false;
            attempts->recurrences++;
            attempts->only = ql_choose_host(host);
            return repeat(blame, trial, -1);
        }
    }
    return QL_OK;
}

/* The study keeps the first for each cause, to be checked once the program has worked. */
static ql_status believe_blindly(ql_blame *blame, const ql_held_failure *failure, ql_trials trial, void *arg,
                                 bool *held) {
    (void)arg;
    *held = false;
    blame->crowded_failures += ql_attempts_of(trial)->among > 1;
    ql_blame_weigh(blame, true);
    return believe(blame, failure, trial);
}

/* Its host can no longer be asked. */
static ql_status repeat_if_host_is_gone(ql_blame *blame, const ql_held_failure *failure, ql_trials trial,
                                        void *arg, bool *held) {
    (void)arg;
    *held = failure->proven || ql_farm_has_host(blame->farm, failure->host);
    return *held ? QL_OK : repeat(blame, trial, -1);
}

ql_status ql_failures_tend(ql_blame *blame) {
    QL_TRY(decide_each(blame, repeat_if_host_is_gone, NULL));
    bool idle =
        blame->queued + blame->running + blame->suspects.count + blame->isolating == 0 && !blame->changed;
    if (!ql_study_look(blame->study).known_good) {
        QL_TRY(idle ? decide_each(blame, decide_without_control, &(size_t){0}) : QL_OK);
        return idle && !blame->changed ? decide_each(blame, believe_blindly, NULL) : QL_OK;
    }
    /* A test is also over when its trial has ended in some other way. */
    for (size_t i = 0; i < blame->kinds.count && !blame->changed; i++) {
        ql_failure_kind *kind = &blame->kinds.items[i];
        if (kind->checker && ql_study_find(blame->study, kind->checker - 1).count == 0)
            kind->checker = 0;
    }
    size_t before = blame->held.count;
    QL_TRY(decide_each(blame, decide_if_proven, NULL));
    /* The end of a test releases those that were held before it in the list. */
    return blame->held.count < before ? decide_each(blame, decide_if_proven, NULL) : QL_OK;
}

static ql_status always_void(ql_blame *blame, const ql_held_failure *failure, ql_trials trial, void *arg,
                             bool *held) {
    (void)failure, (void)arg;
    *held = false;
    return ql_attempt_void(blame, trial);
}

ql_status ql_failures_release(ql_blame *blame) {
    return decide_each(blame, always_void, NULL);
}
