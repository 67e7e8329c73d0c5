#include "hosts.h"
#include "disk.h"
#include "wrap.h"

#include "../../job/hosts.h"
#include "search/service.h"

#include <quadlink/internal/job.h>
#include <quadlink/internal/simulation.h>

#include <stdio.h>

#define TIMEOUT_NS (200 * QL_MILLISECOND)
/* Far beyond any schedule: a run that is still going by then has hung. */
#define PATIENCE_NS (600 * QL_SECOND)

typedef struct {
    const host_plan *plan;
    ql_job *job;
    ql_status (*lead)(ql_cluster *cluster, void *arg);
    void *arg;
    ql_simulation *simulation;
    ql_status status; /* of `lead` */
    ql_error_slot cause;
    char error[300]; /* the first thing to go wrong around it */
} modelled_run;

static modelled_run *current;

static void note(modelled_run *run, ql_status status) {
    if (status != QL_OK && !run->error[0])
        snprintf(run->error, sizeof run->error, "%s: %s", ql_status_name(status), ql_error_text());
}

static void tell_story(const char *line, void *context) {
    if (((modelled_run *)context)->plan->verbose)
        printf("%10.3f ms  %s\n", (double)ql_now() / QL_MILLISECOND, line);
}

static ql_time roll_time(const modelled_run *run, ql_time longest) {
    return roll_between(run->plan->rolls, 0, (int)longest);
}

/* ---- Faults of the other hosts ---- */

/* `host` is not the root, but `other` may be. */
typedef void host_fault(modelled_run *run, int host, int other);

static void kill_host(modelled_run *run, int host, int other) {
    (void)other;
    ql_simulation_kill(run->simulation, host);
}

static void dismiss_host(modelled_run *run, int host, int other) {
    (void)other;
    ql_simulation_leave(run->simulation, host);
}

static void freeze_host(modelled_run *run, int host, int other) {
    (void)other;
    ql_simulation_silence(run->simulation, host, QL_FOREVER);
}

static void stall_host(modelled_run *run, int host, int other) {
    (void)other;
    ql_simulation_silence(run->simulation, host, roll_time(run, 2 * TIMEOUT_NS));
}

static void close_connection(modelled_run *run, int host, int other) {
    ql_simulation_cut(run->simulation, host, other, QL_FAULT_CLOSED);
}

static void silence_connection(modelled_run *run, int host, int other) {
    ql_simulation_cut(run->simulation, host, other, QL_FAULT_SILENT);
}

static void join_host(modelled_run *run, int host, int other) {
    (void)host, (void)other;
    int nodes = roll_between(run->plan->rolls, 1, 5);
    ql_simulation_join(run->simulation, nodes, !roll_one_in(run->plan->rolls, 4), NULL);
}

/* A new kind of fault is a function and a line here. One that is listed twice is twice as common. */
static const struct named_fault {
    const char *name;
    host_fault *strike;
} host_faults[] = {{"kill", kill_host},   {"leave", dismiss_host},     {"freeze", freeze_host},
                   {"stall", stall_host}, {"break", close_connection}, {"cut", silence_connection},
                   {"join", join_host},   {"join", join_host}};

/* Faults often come in bursts, so that one strikes while another is being healed. */
static void strike_hosts(void *arg) {
    modelled_run *run = arg;
    dice *rolls = run->plan->rolls;
    for (int left = roll_between(rolls, 1, 12); left > 0; left--) {
        if (ql_sleep(roll_time(run, (roll_one_in(rolls, 2) ? 3 : 150) * QL_MILLISECOND)) != QL_OK)
            return;
        int last = ql_simulation_host_count(run->simulation) - 1;
        int host = roll_between(rolls, 1, last), other = roll_between(rolls, 0, last);
        const struct named_fault *fault = &roll_among(rolls, host_faults);
        char line[64];
        snprintf(line, sizeof line, "fault: %s %d (%d)", fault->name, host, other);
        tell_story(line, run);
        fault->strike(run, host, other);
    }
}

/* ---- The root ---- */

/* The interruption only makes the dead root give its memory back. */
void kill_modelled_root(void) {
    tell_story("fault: the root dies", current);
    disk_die();
    ql_simulation_kill(current->simulation, 0);
    ql_job_interrupt(current->job);
}

static void kill_root(void *arg) {
    modelled_run *run = arg;
    if (ql_sleep(run->plan->root_death) == QL_OK)
        kill_modelled_root();
}

static void notice_hang(void *arg) {
    modelled_run *run = arg;
    if (ql_sleep(PATIENCE_NS) != QL_OK)
        return;
    note(run, ql_fail(QL_FAILED, "the run hangs"));
    ql_job_interrupt(run->job);
}

static void lead_on(modelled_run *run, ql_cluster *cluster) {
    ql_group *faults = ql_group_new();
    note(run, ql_spawn(faults, "patience", notice_hang, run));
    if (run->simulation)
        note(run, ql_spawn(faults, "host faults", strike_hosts, run));
    if (run->simulation && run->plan->root_death != QL_FOREVER)
        note(run, ql_spawn(faults, "root's death", kill_root, run));
    run->status = run->lead(cluster, run->arg);
    run->cause = ql_error_take();
    ql_group_free(faults);
}

static void lead_alone(void *arg) {
    ql_cluster *cluster = NULL;
    note(arg, ql_cluster_found(NULL, NULL, &cluster));
    if (cluster)
        lead_on(arg, cluster);
    ql_cluster_free(cluster);
}

static ql_status serve(ql_exchange *exchange, const ql_ticket *ticket, void *arg) {
    (void)arg;
    return ql_farm_serve(exchange, ticket, &ql_search_service);
}

static void lead_hosts(void *arg) {
    static const ql_seat seats[MOST_SEATS];
    modelled_run *run = arg;
    dice *rolls = run->plan->rolls;
    ql_simulation_settings settings = {.cluster = {.program = "search",
                                                   .seats = seats,
                                                   .seat_count = run->plan->seat_count,
                                                   .open = true,
                                                   .timeout = TIMEOUT_NS,
                                                   .say = tell_story,
                                                   .context = run},
                                       .seed = roll(rolls),
                                       .serve = serve};
    settings.relayed = roll_one_in(rolls, 8);
    settings.costs.latency_ns = roll_time(run, 2 * QL_MILLISECOND);
    settings.costs.jitter_ns = roll_one_in(rolls, 2) ? roll_time(run, 5 * QL_MILLISECOND) : 0;
    settings.costs.bytes_per_second = roll_one_in(rolls, 2) ? 1e6 : 0;
    note(run, ql_simulation_new(&settings, &run->simulation));
    if (!run->simulation)
        return;
    ql_cluster *cluster = ql_simulation_cluster(run->simulation);
    note(run, ql_cluster_await_seats(cluster, PATIENCE_NS));
    lead_on(run, cluster);
    note(run, ql_simulation_free(run->simulation));
}

/* ---- In place of real hosts and the real clock ---- */

STAND_IN(ql_status, ql_job_lead_hosts, ql_job *job, const ql_job_settings *settings,
         const ql_job_leader *leader) {
    (void)job, (void)settings;
    current->lead = leader->lead;
    current->arg = leader->arg;
    note(current, ql_run(current->plan->seat_count > 1 ? lead_hosts : lead_alone, current,
                         &(ql_settings){.virtual_clock = true, .seed = roll(current->plan->rolls)}));
    ql_error_restore(&current->cause);
    return current->status;
}

/* The time that a checkpoint took decides when the next is due, and a seed must replay that too. */
STAND_IN(ql_time, ql_real_now, void) {
    return current ? 0 : real_ql_real_now();
}

ql_status run_on_modelled_hosts(const host_plan *plan, ql_job *job, const ql_job_settings *settings,
                                ql_result **result) {
    modelled_run run = {.plan = plan, .job = job};
    current = &run;
    ql_status status = ql_job_run(job, settings, result);
    current = NULL;
    assert_string_equal(run.error, "");
    return status;
}
