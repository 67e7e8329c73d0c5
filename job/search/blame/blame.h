/* Runs the trials of an expensive fitness on the farm, and tells the study only what is the candidate's own
 * doing. A failure may instead be that of its surroundings: a licence server, a full disk, a host that lacks
 * a module. Such an attempt is void, and its trial is run again. docs/programs.md gives the rules.
 *
 * Each file calls only those below it:
 *
 *     blame.c     acts on the farm's events, and on the time
 *     departed.c  forgets hosts that went long ago
 *     losses.c    trials whose hosts are lost while they run
 *     controls.c  whether the program works on a host, and resting those where it does not
 *     failures.c  failures that are held until it is known whose they are
 *     crowd.c     how many trials may run at once, where licences are few
 *     pruned.c    the reports that come back with an attempt
 *     allocations.c  hosts that are in Slurm jobs of --submit, and their time limits
 *     attempts.c  sending a trial, and telling the study
 *     needs.c     the cores and GPUs of a task, and the steps that it runs
 *
 * Each step of a trial is an attempt of its own, and shows only that this step works. A fitness without steps
 * counts as one step. */
#ifndef JOB_SEARCH_BLAME_BLAME_H
#define JOB_SEARCH_BLAME_BLAME_H

#include "search/protocol.h"
#include "search/search.h"

typedef struct {
    uint64_t id; /* of what it runs, if it is busy */
    bool busy;
    int host;
    uint64_t round; /* in which that began */
    ql_time since;
    uint64_t told;      /* its evaluations that the study counts; the farm counts every run */
    int earlier, later; /* 1 + its neighbours among the busy nodes, in the order of their starts, or 0 */
} ql_node_state;

typedef struct {
    size_t running;  /* trials, not controls */
    size_t unproven; /* its held failures, after which the program is not yet known to have worked there */
    uint64_t worked; /* the set of steps that have, since the host was last broken */
    uint32_t faulty_step; /* that broke it */
    bool broken, announced;
    uint64_t void_until; /* failures of attempts that began in this round or earlier are void */
    ql_time rest_ns, probe_due;
    uint32_t probes;
    char fault[260];         /* why it was last broken */
    char doubt[260];         /* the cause of its last failure that was sent elsewhere to be checked */
    ql_blob *control;        /* the input of the one that is under way, or NULL */
    bool control_is_recheck; /* it repeats an early failure, and so should fail */
    uint32_t control_step;   /* the last that it runs */
    uint64_t control_round;  /* in which that began */
    uint64_t suspect;        /* 1 + the id of the trial that it is kept free for, or 0 */
    bool suspect_sent;
    bool retires, at_limit; /* `rests` and `at_limit` of its latest ql_surveyed_host */
    uint64_t slurm_job;
    uint64_t newest_failure, newest_start; /* rounds; scratch memory of controls.c */
} ql_host_state;

/* Failures whose causes read alike, apart from their numbers. */
typedef struct {
    uint64_t digest;
    uint32_t doubt;         /* how many more must recur before one is believed at first sight */
    uint32_t refuted;       /* how many were not their candidates' fault */
    uint64_t doubt_lowered; /* a test must have begun after this round to lower `doubt` */
    bool was_tested;
    double quickest_test; /* the seconds of the quickest failure that a test has confirmed */
    bool shown;           /* to the user */
    uint64_t checker;     /* 1 + the id of the trial that is being run again to test it, or 0 */
    QL_LIST(int) hosts;   /* where it has been seen, while nothing has succeeded */
} ql_failure_kind;

typedef struct {
    uint64_t id, round;
    int node, host;
    uint32_t step;
    size_t kind;
    bool proven; /* the program has worked on that host since */
    ql_blob *trace;
} ql_held_failure;

/* What has been seen since the limit was last set. See crowd.c. */
typedef struct {
    uint64_t since, spell_noted;      /* rounds */
    size_t successes, full_successes; /* the second ran among as many as the limit allows */
    size_t refusals, largest_refused;
    size_t spells; /* of refusals, each begun after the one before was found out */
} ql_crowd_evidence;

/* Its numbers are of runs of the program at once, and are 0 while there is none. */
typedef struct {
    size_t limit, usual;     /* the second is how many ran without a limit */
    size_t enough, too_many; /* the most that has worked, and the least that has not */
    ql_crowd_evidence seen;
    uint32_t lone_refusals;
    bool announced;
    size_t tests, tests_at_most; /* the tests in the farm that need a lower limit, and that limit */
    QL_LIST(uint64_t) waiting;   /* trials, which count as queued */
} ql_crowd;

/* The latest survey for the submitter. */
typedef struct {
    QL_LIST(ql_surveyed_host) surveyed;
    QL_LIST(int) numbers; /* of those hosts */
    bool is_held_up;
} ql_allocations;

/* A trial that has not ended. Each of its steps has a later serial; see ql_step_files. */
typedef struct {
    uint64_t id, serial;
} ql_open_trial;

/* The caller sets the first six fields, and the rest start as zero. */
typedef struct {
    const ql_job *job;
    ql_study *study;
    ql_farm *farm;
    ql_cluster *cluster;
    const ql_search_callbacks *callbacks;
    ql_search_accounts *accounts;

    ql_time now;
    uint64_t round; /* counts the collects, and so orders the starts of attempts */
    QL_LIST(ql_node_state) nodes;
    QL_LIST(ql_host_state) hosts;
    size_t queued, running; /* trials */
    size_t busy_nodes;
    int first_busy, last_busy;  /* as a node's `earlier` and `later` */
    uint64_t told_by_forgotten; /* as a node's `told`, for all that the farm has forgotten */
    ql_crowd crowd;
    ql_allocations allocations;

    /* See may_review in blame.c. */
    uint64_t review_round;
    ql_time next_review;

    QL_LIST(ql_held_failure) held;
    QL_LIST(ql_failure_kind) kinds;
    uint64_t audit_due;         /* the value of `told` at which a familiar failure is next tested */
    uint32_t suspicious_audits; /* since the last such test */
    uint32_t kinds_tested;
    /* Where trials go singly: no trial is begun, so that the first test of a kind can run alone. */
    bool test_waits;
    bool owes_review;   /* one was put off until `next_review` */
    bool changed;       /* the study has been told something, or a trial is void */
    bool is_quick;      /* the last trial to end took under a millisecond */
    bool cannot_repeat; /* the program refuses a candidate that it has seen, so no run can check another */
    ql_time last_start; /* of any attempt */
    double longest_seconds; /* of a success */
    uint64_t told, wasted;  /* the second counts checks that only confirmed a failure */
    uint64_t weighed;       /* the outcomes behind `failure_rate` */
    double failure_rate, failed_seconds;
    uint32_t failures_shown;
    ql_time next_showing;

    size_t early_failures_checked; /* of the study's, which are run again once something has succeeded */
    uint64_t crowded_failures;     /* that were believed before anything succeeded, and ran beside others */
    bool has_begun_again;          /* once is enough, or a program that fails at random would never get on */
    bool began_singly;    /* when it began again; a lack of licences is then no reason for a third time */
    bool began_in_outage; /* one came out otherwise, so the search should begin again */

    size_t broken_hosts;
    uint32_t recoveries; /* of broken hosts */
    bool in_outage;
    ql_time outage_began;
    char last_fault[400];

    QL_LIST(uint64_t) suspects; /* trials that wait for a host of their own */
    size_t isolating;           /* hosts that are kept free for one */
    int hosts_lost;
    ql_time calm_since; /* the last loss of a host, or the start of this run */

    uint64_t last_serial;
    QL_LIST(ql_open_trial) stepping; /* in order of serial */

    bool has_heard_reports;
    uint64_t silent_trials; /* that ended before any had reported */
} ql_blame;

/* ---- blame.c ---- */

void ql_blame_clear(ql_blame *blame);
/* Call it when the nodes are ready, and after each collect. */
void ql_blame_set_clock(ql_blame *blame, ql_time now);
/* For one trial that the study has just given. */
ql_status ql_blame_submit(ql_blame *blame, ql_trials trial);
/* For every event of a trial but QL_TASK_FINISHED. */
ql_status ql_blame_hear(ql_blame *blame, ql_trials trial, const ql_task_result *event);
/* For that one, once its fitness is in the batch. */
ql_status ql_blame_finish(ql_blame *blame, ql_trials trial, const ql_task_result *event,
                          const ql_outcome *outcome, const ql_step_report *steps);
/* In place of that, if the files of its earlier steps could not be had. */
ql_status ql_blame_restart(ql_blame *blame, ql_trials trial, const ql_task_result *event);
/* At a user's request: if the trial is running, ends it as failed, whatever its attempt gives. */
ql_status ql_blame_cancel(ql_blame *blame, uint64_t id, bool *was_running);
/* Deals with the failures that the latest results have proven. Call it before asking for trials, so that
 * those to be tested come before new ones, and get any licence that has just been freed. */
ql_status ql_blame_settle(ql_blame *blame);
/* Decides what can be decided. Call it when all that the study gives has been submitted. If it sets
 * `changed`, the study may have more to give. It fails once an outage has lasted too long. */
ql_status ql_blame_tend(ql_blame *blame);
/* Whether the search must not end yet, since it may have to begin again. */
bool ql_blame_doubts_start(const ql_blame *blame);
/* Whether the farm has any of its tasks. */
bool ql_blame_has_tasks(const ql_blame *blame);
/* Once the farm has none: takes a new study, and counts all that the old one was told as void. */
void ql_blame_begin_again(ql_blame *blame, ql_study *study);
/* When it must next be called. */
ql_time ql_blame_due(const ql_blame *blame);
/* Where trials go singly: how many more trials these nodes may be given now. */
size_t ql_blame_room(const ql_blame *blame, size_t nodes);
/* Voids the trials that are out and not in the farm. */
ql_status ql_blame_release(ql_blame *blame);
/* At the end: voids the running trials, so that a resumed run does not think that they took the root down. */
ql_status ql_blame_end(ql_blame *blame);
/* Leaves in the nodes' accounts only what the study has counted, and adds what their hosts offer. */
void ql_blame_correct_accounts(const ql_blame *blame);
/* What the run has been waiting for a long time, or "". */
void ql_blame_describe_wait(const ql_blame *blame, char *text, size_t size);

/* ---- departed.c ---- */

/* The farm's `let_go`; the context is a ql_blame. */
bool ql_blame_let_go(void *context, int host, const int *nodes, size_t node_count);

/* ---- losses.c ---- */

#define QL_CANCELLED_CAUSE "it was cancelled with quadlink cancel"
#define QL_HOST_KILLER_CAUSE                                                                                 \
    "its host was lost in each of three attempts, the last time with nothing else to run; it may use up "    \
    "the machine's memory"

/* Sends the trial, unless it has been on so many lost hosts that it must run alone. */
ql_status ql_losses_submit(ql_blame *blame, ql_trials trial);
ql_status ql_losses_add(ql_blame *blame, ql_trials trial, const ql_task_result *loss);
/* The trial's attempt is over, in whatever way. */
void ql_losses_end_isolation(ql_blame *blame, uint64_t id);
ql_status ql_losses_tend(ql_blame *blame);
ql_status ql_losses_release(ql_blame *blame);
ql_time ql_losses_due(const ql_blame *blame);

/* ---- controls.c ---- */

/* For any event of a task for which ql_is_control. */
ql_status ql_controls_hear(ql_blame *blame, const ql_task_result *event);
/* This set of steps has succeeded there, in an attempt that began in that round. */
void ql_controls_note_success(ql_blame *blame, int host, uint64_t round, uint64_t steps);
/* The program cannot get past this step there now. */
ql_status ql_controls_note_fault(ql_blame *blame, int host, uint32_t step, const ql_trace *trace);
/* The next of the study's early failures to run again, or NULL. */
const ql_early_failure *ql_controls_early_failure(const ql_blame *blame);
/* Ends the control with this id, if one is under way. Another takes its place. */
ql_status ql_controls_cancel(ql_blame *blame, uint64_t id, bool *was_running);
ql_status ql_controls_tend(ql_blame *blame);
ql_time ql_controls_due(const ql_blame *blame);

/* ---- pruned.c ---- */

/* For an attempt that has succeeded, or was pruned. */
ql_status ql_attempt_take_reports(ql_blame *blame, ql_trials trial, const ql_trace *trace);
/* Call it for each trial that ends well. It says once if `prune` has had nothing to go by. */
void ql_blame_miss_reports(ql_blame *blame);

/* ---- failures.c ---- */

/* For the failure of a control or a test: whether it only met what an earlier run had left. That ends all
 * checks. */
bool ql_failures_note_leftover(ql_blame *blame, const ql_trace *trace);
ql_status ql_failures_add(ql_blame *blame, ql_trials trial, const ql_task_result *event,
                          const ql_trace *trace);
/* The trial has succeeded, perhaps after failing. */
void ql_failures_note_success(ql_blame *blame, ql_trials trial);
/* As ql_controls_note_success. */
void ql_failures_prove(ql_blame *blame, int host, uint64_t round, uint64_t steps);
/* For a host that is too small for a control: has its unproven failures run again on the other. */
ql_status ql_failures_move(ql_blame *blame, int host, int other);
/* Voids the failures on that host that are not proven. The trace is that of the fault which shows them up. */
ql_status ql_failures_void(ql_blame *blame, int host, const ql_trace *trace);
/* Whether the failure's cause has been seen to be the candidates' own. */
bool ql_failure_is_familiar(const ql_blame *blame, const ql_held_failure *failure);
/* Whether one more run of the program that may prove needless keeps those within this share of all. */
bool ql_failures_can_afford(const ql_blame *blame, unsigned percent);
/* Whether the first test of a kind is waiting for a node or running, and so is not to be disturbed. */
bool ql_failures_test_is_under_way(const ql_blame *blame);
/* Of the `room` for trials that go singly, what the first test of a kind leaves. */
size_t ql_failures_room(const ql_blame *blame, size_t room);
ql_status ql_failures_tend(ql_blame *blame);
ql_status ql_failures_release(ql_blame *blame);

/* ---- attempts.c ---- */

/* The shares of the runs, in percent, up to which checks are made freely, and on a suspicion. */
enum { QL_FREE_CHECKS = 3, QL_SUSPICIOUS_CHECKS = 4 };
enum { QL_LOSSES_OF_A_SUSPECT = 2 }; /* see losses.c */

/* What has become of a trial so far. It lies in the trial's attachment, before the task's input. */
typedef struct {
    _Alignas(16) uint64_t round; /* in which its latest attempt began */
    double earlier_seconds;      /* of its earlier steps, and the tries that `retries` has followed */
    size_t tested_kind;          /* 1 + the kind of failure that it is being run again for, or 0 */
    uint32_t retry, recurrences, kills, losses, restarts;
    uint32_t cuts; /* by the time limits of Slurm jobs */
    /* Runs at once, with itself: in its latest attempt, and in the latest that failed, or 0. */
    size_t among, failed_among;
    uint64_t failed_round;
    size_t at_most, next_at_most;    /* for a test: a limit of its own on that number, or 0 */
    uint32_t tests, refuted_at_test; /* the second is its kind's count when the latest was sent */
    /* The faults in which it was the first to fail on a host, and the count of recoveries at the last. */
    uint32_t faults_led, recoveries_seen;
    ql_host_choice preferred, avoided, only; /* for its next attempt */
    uint64_t serial, serial_before;          /* as in ql_step_files */
    ql_host_choice doubted; /* where it failed with no control to be had, and which its success shows up */
    int host, node;
    bool cancelled; /* by a user */
    bool running;
} ql_attempts;

/* Valid once the trial has been prepared, and until its batch is used again. */
ql_attempts *ql_attempts_of(ql_trials trial);
ql_status ql_attempt_prepare(ql_blame *blame, ql_trials trial);
ql_status ql_attempt_send(ql_blame *blame, ql_trials trial);
/* Makes the records of the event's node and host, and notes what the node is doing. */
ql_status ql_attempt_track(ql_blame *blame, const ql_task_result *event);
/* The study will give the trial again. */
ql_status ql_attempt_void(ql_blame *blame, ql_trials trial);
/* The candidate is at fault: it is tried again if it has `retries` left, and has failed otherwise. */
ql_status ql_attempt_fail(ql_blame *blame, ql_trials trial, int node, int host, ql_trace trace, bool *shown);
ql_status ql_attempt_succeed(ql_blame *blame, ql_trials trial, const ql_outcome *outcome);
/* Counts a success, or a failure that has been proven, towards the rate of failures. */
void ql_blame_weigh(ql_blame *blame, bool failed);
/* Gives every host of the farm its record. */
ql_status ql_blame_list_hosts(ql_blame *blame);
/* Has the farm rest the host if it is broken, kept free or retires, and otherwise use it. */
void ql_blame_update_host(ql_blame *blame, int host);
/* The same for a root that defers to other hosts, as those come and go. */
ql_status ql_blame_update_root(ql_blame *blame);
void ql_blame_say(const ql_blame *blame, const char *format, ...) QL_PRINTF(2, 3);

/* ---- allocations.c ---- */

/* With each tick, for any fitness. It fails if the run lacks a host that no job will bring. */
ql_status ql_allocations_tend(ql_blame *blame, bool stopping);
void ql_allocations_note_success(const ql_blame *blame, const ql_task_result *event);
/* For an attempt that has ended in any other way: whether its job's time limit may be the cause. */
bool ql_allocations_note_cut(const ql_blame *blame, ql_trials trial, const ql_task_result *event);
/* For a trial that is too long for the jobs, a host that has no time limit. Otherwise -1. */
int ql_allocations_lasting_host(const ql_blame *blame, ql_trials trial);

/* ---- needs.c ---- */

#define QL_ALL_STEPS UINT64_MAX

static inline uint32_t ql_step_of(ql_trials trial) {
    return trial.batch->trials[trial.first].steps.done;
}

/* The set of the steps from the first to this one. */
static inline uint64_t ql_steps_up_to(uint32_t last) {
    return QL_ALL_STEPS >> (QL_MOST_STEPS - 1 - last);
}

uint32_t ql_last_step(const ql_blame *blame);
uint32_t ql_step_retries(const ql_blame *blame, uint32_t step);
/* Whether tasks have cores or GPUs of their own, and not just a node each. */
bool ql_blame_sizes_tasks(const ql_blame *blame);
/* What a task that runs these steps needs. */
ql_needs ql_needs_of(const ql_blame *blame, uint32_t first, uint32_t last);
/* Whether the host is present, and can run each of these steps. */
bool ql_host_suits(const ql_blame *blame, int host, uint32_t first, uint32_t last);
/* Describes a host that some step needs, if every such host has gone. */
bool ql_describe_missing_host(const ql_blame *blame, char *text, size_t size);
/* Fails if one is missing, and none may join. */
ql_status ql_check_every_step_has_host(const ql_blame *blame);
/* Completes a task of ql_candidate_task, whose input is at `input`. */
void ql_task_set_steps(const ql_blame *blame, ql_task *task, void *input, const ql_step_order *order);

/* ---- crowd.c ---- */

/* Sends the trial, or under a limit has it wait for ql_crowd_tend. */
ql_status ql_crowd_submit(ql_blame *blame, ql_trials trial);
/* The attempt has left the farm, in whatever way. */
void ql_crowd_note_end(ql_blame *blame, const ql_attempts *attempts);
void ql_crowd_note_success(ql_blame *blame, const ql_attempts *attempts);
/* Has the trial's next attempt run among fewer others than its last. */
void ql_crowd_thin(const ql_blame *blame, ql_attempts *attempts);
/* Whether its last was kept among so few that it cannot have lacked a licence. */
bool ql_crowd_had_no_rival(const ql_blame *blame, const ql_attempts *attempts);
bool ql_crowd_admits_control(const ql_blame *blame);
ql_status ql_crowd_tend(ql_blame *blame);
ql_status ql_crowd_release(ql_blame *blame);

#endif
