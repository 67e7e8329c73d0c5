#include "surroundings.h"
#include "hosts.h"
#include "wrap.h"

#include "search/blame/blame.h"

#include <stdio.h>

enum { MOST_HOSTS = 64 };

/* Times are counted from the first success. Before that, nothing can tell an outage from a hard problem. */
typedef struct {
    ql_time from, until;
    bool struck;
} spell;

typedef struct {
    const ql_problem *problem; /* each host has its own */
    bool is_root, bad_from_the_start;
    spell bad;
} modelled_host;

struct surroundings_count surroundings_seen;

static struct {
    surroundings_plan plan;
    ql_time first_success;
    spell outage;
    uint64_t killed_once; /* the id of a trial whose next attempt is killed from outside */
    modelled_host hosts[MOST_HOSTS];
    size_t host_count;
} around;

static spell draw_spell(int one_in, ql_time longest) {
    dice *rolls = around.plan.rolls;
    if (!rolls || !roll_one_in(rolls, one_in))
        return (spell){0};
    ql_time from = (ql_time)(roll_share(rolls) * (double)around.plan.span_ns);
    ql_time scale = roll_one_in(rolls, 2) ? longest : around.plan.span_ns / 4;
    return (spell){from, from + (ql_time)(roll_share(rolls) * (double)scale), false};
}

void surroundings_start(surroundings_plan plan) {
    around.plan = plan;
    around.first_success = QL_FOREVER;
    around.host_count = 0;
    around.outage = draw_spell(2, 30 * QL_SECOND);
    around.killed_once = plan.rolls ? (uint64_t)roll_between(plan.rolls, 0, 100) : NO_KILLER;
}

STAND_IN(ql_status, ql_study_tell, ql_study *study, ql_trials trials, const ql_outcome *outcome) {
    ql_status status = real_ql_study_tell(study, trials, outcome);
    if (around.first_success == QL_FOREVER && ql_study_look(study).known_good)
        around.first_success = ql_now();
    return status;
}

/* ---- Hosts ---- */

/* A new host's problem may lie where an old one's did. */
static modelled_host *host_of(const ql_problem *problem) {
    size_t place = around.host_count;
    while (around.hosts[--place].problem != problem)
        continue;
    return &around.hosts[place];
}

STAND_IN(ql_status, ql_job_decode, ql_reader *in, ql_job **job) {
    QL_TRY(real_ql_job_decode(in, job));
    if (around.host_count == MOST_HOSTS)
        return ql_fail(QL_FAILED, "too many hosts");
    bool from_the_start = around.plan.rolls && roll_one_in(around.plan.rolls, 8);
    around.hosts[around.host_count++] =
        (modelled_host){(*job)->problem, false, from_the_start, draw_spell(8, 10 * QL_SECOND)};
    return QL_OK;
}

STAND_IN(ql_status, ql_scorer_new, const ql_job *job, int node, void *scorer) {
    host_of(job->problem)->is_root |= node == 0;
    return real_ql_scorer_new(job, node, scorer);
}

/* ---- Evaluations ---- */

static bool strikes(spell *fault, bool anyway, unsigned *count) {
    ql_time since = around.first_success == QL_FOREVER ? -1 : ql_now() - around.first_success;
    if (!anyway && (since < fault->from || since >= fault->until))
        return false;
    *count += !fault->struck;
    fault->struck = true;
    return true;
}

static ql_status fail_with(ql_evaluation *evaluation, const char *status, const char *cause) {
    if (around.plan.verbose)
        printf("%10.3f ms  %llu: %s\n", (double)ql_now() / QL_MILLISECOND, (unsigned long long)evaluation->id,
               cause);
    ql_blob_release(evaluation->trace);
    evaluation->failed = true;
    evaluation->trace = ql_trace_blob(&(ql_trace){.status = status, .cause = cause});
    return ql_charge(50 * QL_MICROSECOND);
}

/* An error of the service takes its host out of the run. */
static ql_status take_host_down(const modelled_host *host) {
    surroundings_seen.hosts_killed += !host->is_root;
    surroundings_seen.roots_killed += host->is_root;
    if (host->is_root)
        kill_modelled_root();
    return ql_fail(QL_FAILED, "the candidate has used up the memory");
}

STAND_IN(ql_status, ql_problem_evaluate, const ql_problem *problem, void *workspace, uint64_t seed,
         ql_evaluation *list, size_t count) {
    if (!problem->expensive)
        return real_ql_problem_evaluate(problem, workspace, seed, list, count);
    for (size_t i = 1; i < count; i++)
        list[i].deferred = true;
    modelled_host *host = host_of(problem);
    /* The other hosts may all be lost, so the root is never bad for good. */
    if (strikes(&host->bad, host->bad_from_the_start && !host->is_root, &surroundings_seen.bad_hosts))
        return fail_with(list, "failed",
                         "the command exited with status 1; its last line was: no such module");
    if (strikes(&around.outage, false, &surroundings_seen.outages))
        return fail_with(list, QL_TRACE_DECLINED, "no licence");
    if (list->id == around.killed_once) {
        around.killed_once = NO_KILLER;
        surroundings_seen.kills++;
        return fail_with(list, QL_TRACE_KILLED, "the command was ended by signal 9 (Killed)");
    }
    around.plan.fitness->is_control = list->is_control;
    QL_TRY(real_ql_problem_evaluate(problem, workspace, seed, list, 1));
    if (list->id != around.plan.killer)
        return QL_OK;
    return around.plan.rolls ? take_host_down(host) : fail_with(list, "failed", QL_HOST_KILLER_CAUSE);
}
