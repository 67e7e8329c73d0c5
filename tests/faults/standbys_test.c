/* A run with two standbys on a slow shared disk, and hosts that linger, all on the virtual clock. Roots are
 * killed, or frozen and thawed, at any moment or just before any write, and hosts are cut off. The real
 * claim, resume, summons and holdings must end with the run folder of an undisturbed run.
 *
 * QUADLINK_TEST_SEED=N replays one schedule and tells its story. QUADLINK_TEST_CASES=N tries more or fewer.
 */
#include "jobs.h"
#include "outcome.h"
#include "shared_disk.h"
#include "wrap.h"

#include "../../job/hosts.h"
#include "search/service.h"

#include <quadlink/internal/journal.h>
#include <quadlink/internal/net.h>
#include <quadlink/internal/processor.h>

#include <stdio.h>
#include <stdlib.h>

#if defined(__SANITIZE_THREAD__)
enum { SCHEDULES = 3 };
#elif defined(__SANITIZE_ADDRESS__)
enum { SCHEDULES = 40 };
#else
enum { SCHEDULES = 300 };
#endif
enum { MOST_HOSTS = 4 };
#define TIMEOUT_NS (2 * QL_SECOND)
#define LINGER_NS (300 * QL_SECOND)
/* Far beyond any schedule: a run that is still going by then has hung. */
#define PATIENCE_NS (3000 * QL_SECOND)

typedef struct {
    int number;
    ql_job *job;       /* while it has one */
    uint64_t exchange; /* 0 unless it has one */
    bool has_led, is_dead, has_ended;
    int changes_left; /* until its fault, or 0 */
    ql_time frozen_until;
    char error[300];
} modelled_root;

typedef struct {
    int seat;
    uint64_t exchange;
    char root[32];
    ql_ticket ticket;
} modelled_host;

static struct {
    dice *rolls; /* NULL in the undisturbed run */
    bool verbose, is_over;
    drawn_job job;
    ql_time cost, span;
    ql_network_model *network;
    ql_group *others; /* hosts and faults */
    modelled_root roots[ROOTS];
    modelled_host hosts[MOST_HOSTS];
    int host_count, faults_left;
    const char *failure;
} play;

static watched_fitness fitness;
static struct { unsigned schedules, takeovers, second_takeovers, thaws, returns, brought_back; } seen;

static void tell(const char *line, void *root) {
    seen.returns += play.rolls && strstr(line, "joined with");
    if (play.verbose)
        printf("%10.3f s  root %d: %s\n", (double)ql_now() / QL_SECOND, ((modelled_root *)root)->number,
               line);
}

static ql_time roll_time(ql_time longest) {
    return (ql_time)(roll_share(play.rolls) * (double)longest);
}

/* ---- Hosts ---- */

static void serve(void *arg) {
    modelled_host *host = arg;
    ql_exchange *exchange = NULL;
    ql_processor_enter(NULL);
    if (ql_exchange_open_modelled(play.network, TIMEOUT_NS, &exchange) != QL_OK)
        abort();
    host->exchange = ql_exchange_id(exchange);
    host->ticket = (ql_ticket){.program = "search",
                               .root = host->root,
                               .listen = "tcp://*:*",
                               .seat = host->seat,
                               .cores = 2,
                               .deadline = ql_after(TIMEOUT_NS)};
    (void)ql_farm_serve(exchange, &host->ticket, &ql_search_service);
    host->exchange = 0;
    ql_exchange_close(exchange);
}

static void cut_hosts_off(void *unused) {
    (void)unused;
    for (int left = roll_between(play.rolls, 0, 2); left > 0 && ql_sleep(roll_time(play.span)) == QL_OK;
         left--) {
        const modelled_host *host = &play.hosts[roll_between(play.rolls, 0, play.host_count - 1)];
        if (host->exchange)
            ql_network_model_fault(play.network, host->exchange, 0, QL_FAULT_SILENT);
        if (ql_sleep(roll_time(15 * TIMEOUT_NS)) == QL_OK && host->exchange)
            ql_network_model_fault(play.network, host->exchange, 0, QL_FAULT_NONE);
    }
}

/* ---- Faults of roots ---- */

static bool is_frozen(const modelled_root *root) {
    return !play.is_over && ql_now() < root->frozen_until;
}

static void isolate(const modelled_root *root) {
    if (root->exchange)
        ql_network_model_fault(play.network, root->exchange, 0,
                               root->is_dead     ? QL_FAULT_CLOSED
                               : is_frozen(root) ? QL_FAULT_SILENT
                                                 : QL_FAULT_NONE);
}

static void thaw(void *arg) {
    modelled_root *root = arg;
    if (ql_sleep_until(root->frozen_until) != QL_OK)
        return;
    tell("fault: thawed", root);
    seen.thaws++;
    isolate(root);
}

/* A dead root is frozen until the run is over, and must do no harm even then. One root is always spared. */
static void strike(modelled_root *root) {
    if (play.faults_left == 0 || root->has_ended || is_frozen(root))
        return;
    play.faults_left--;
    root->is_dead = roll_one_in(play.rolls, 2);
    root->frozen_until = root->is_dead ? QL_FOREVER : ql_after(roll_time(5 * TIMEOUT_NS));
    tell(root->is_dead ? "fault: killed" : "fault: frozen", root);
    isolate(root);
    if (!root->is_dead)
        (void)ql_spawn(play.others, "thaw", thaw, root);
}

static void strike_later(void *root) {
    if (ql_sleep(roll_time(play.span)) == QL_OK)
        strike(root);
}

static void plan_fault(modelled_root *root) {
    if (roll_one_in(play.rolls, 2))
        root->changes_left = roll_size(play.rolls, 1, 300);
    else
        (void)ql_spawn(play.others, "fault", strike_later, root);
}

static void before_change(int number) {
    modelled_root *root = &play.roots[number];
    if (root->changes_left > 0 && --root->changes_left == 0)
        strike(root);
    while (is_frozen(root) && ql_sleep(QL_SECOND / 4) == QL_OK)
        continue;
}

/* ---- Roots ---- */

static void begin_faults(const ql_progress *progress, void *context) {
    modelled_root *root = context;
    (void)progress;
    if (!root->has_led && play.rolls)
        plan_fault(root);
    if (!root->has_led && play.rolls && root->number == 0)
        (void)ql_spawn(play.others, "cuts", cut_hosts_off, NULL);
    root->has_led = true;
}

static const ql_job_leader *leaders[ROOTS];

static bool has_successor(void *root) {
    return ql_claim_was_taken_over(*leaders[((modelled_root *)root)->number]->claim);
}

static ql_status gather(ql_cluster *cluster, const ql_exchange *exchange, bool starts_hosts) {
    for (int i = 0; starts_hosts && i < play.host_count; i++) {
        play.hosts[i].seat = i + 1;
        snprintf(play.hosts[i].root, sizeof play.hosts[i].root, "%s", ql_exchange_addresses(exchange));
        QL_TRY(ql_spawn(play.others, "host", serve, &play.hosts[i]));
    }
    QL_TRY(ql_cluster_await_seats(cluster, QL_FOREVER));
    ql_status status = ql_cluster_await_inherited(cluster, ql_after(2 * TIMEOUT_NS));
    return status == QL_TIMEOUT ? QL_OK : status;
}

STAND_IN(ql_status, ql_job_lead_hosts, ql_job *job, const ql_job_settings *settings,
         const ql_job_leader *leader) {
    static const ql_seat seats[1 + MOST_HOSTS];
    modelled_root *root = settings->context;
    const ql_legacy *inherited = &leader->legacy->inherited;
    leaders[root->number] = leader;
    ql_exchange *exchange = NULL;
    QL_TRY(ql_exchange_open_modelled(play.network, TIMEOUT_NS, &exchange));
    root->exchange = ql_exchange_id(exchange);
    isolate(root);
    leader->legacy->own = (ql_legacy){1, inherited->epoch + 1, .placement.listen = "tcp://*:*"};
    ql_cluster_settings wanted = {.program = "search",
                                  .seats = seats,
                                  .seat_count = job->takes_over ? 1 : 1 + play.host_count,
                                  .timeout = TIMEOUT_NS,
                                  .say = tell,
                                  .context = root,
                                  .succession = {1, inherited->epoch + 1, LINGER_NS},
                                  .inherited = inherited->hosts.items,
                                  .inherited_count = inherited->hosts.count,
                                  .is_replaced = has_successor};
    ql_cluster *cluster = NULL;
    ql_status status = ql_exchange_listen(exchange, "tcp://*:*");
    if (status == QL_OK)
        status = ql_cluster_found(exchange, &wanted, &cluster);
    if (status == QL_OK)
        status = gather(cluster, exchange, !job->takes_over);
    if (status == QL_OK)
        status = leader->lead(cluster, leader->arg);
    ql_error_slot cause = ql_error_take();
    ql_cluster_free(cluster);
    root->exchange = 0;
    ql_exchange_close(exchange);
    ql_error_restore(&cause);
    return status;
}

STAND_IN(size_t, ql_farm_held_tasks, const ql_farm *farm) {
    seen.brought_back += real_ql_farm_held_tasks(farm) > 0;
    return real_ql_farm_held_tasks(farm);
}

STAND_IN(ql_status, ql_job_load_run, const char *folder, ql_job **job) {
    QL_TRY(real_ql_job_load_run(folder, job));
    return play.job.builtin ? QL_OK : ql_job_set_fitness(*job, fitness_score, &fitness);
}

static ql_status make_job(modelled_root *root, ql_job **job) {
    if (root->number > 0)
        return ql_job_stand_by(root_folders[root->number], NULL, (ql_claim_wait){tell, root, .standby_ms = 0},
                               job);
    char cost[32], topology[64];
    snprintf(cost, sizeof cost, "%lldms", (long long)(play.cost / QL_MILLISECOND));
    snprintf(topology, sizeof topology, "{shape: '%s', timeout: 2s}", play.job.shape);
    QL_TRY(ql_job_parse("job", play.job.text, job));
    QL_TRY(play.job.builtin ? QL_OK : ql_job_set_fitness(*job, fitness_score, &fitness));
    QL_TRY(ql_job_set(*job, "topology", topology, NULL));
    return ql_job_set(*job, "fitness.cost", cost, NULL);
}

static void be_root(void *arg) {
    modelled_root *root = arg;
    while (root->number > 0 && !play.roots[0].has_led && !play.roots[0].has_ended)
        (void)ql_sleep(QL_SECOND);
    if (root->number > 0)
        root->changes_left = roll_one_in(play.rolls, 3) ? roll_between(play.rolls, 1, 50) : 0;
    ql_status status = make_job(root, &root->job);
    ql_result *result = NULL;
    ql_job_settings settings = {.folder = root_folders[root->number],
                                .resume = root->number > 0,
                                .checkpoint_ns = play.rolls ? 1 + roll_time(play.span / 2) : 0,
                                .progress = begin_faults,
                                .say = tell,
                                .context = root};
    if (status == QL_OK && root->job)
        status = ql_job_run(root->job, &settings, &result);
    if (status != QL_OK) {
        snprintf(root->error, sizeof root->error, "%s", ql_error_text());
        tell(root->error, root);
    }
    /* Those that are frozen wake up to a finished run. */
    play.is_over |= status == QL_OK;
    ql_result_free(result);
    ql_job_free(root->job);
    root->job = NULL;
    root->has_ended = true;
}

/* ---- Whole schedules ---- */

static void notice_hang(void *unused) {
    (void)unused;
    if (ql_sleep(PATIENCE_NS) != QL_OK)
        return;
    play.failure = "the run hangs";
    play.is_over = true;
    for (int i = 0; i < ROOTS; i++)
        if (play.roots[i].job)
            ql_job_interrupt(play.roots[i].job);
}

static void direct(void *quiet_rolls) {
    dice *rolls = play.rolls;
    ql_link_costs costs = {.latency_ns = rolls ? roll_time(20 * QL_MILLISECOND) : 0};
    shared_disk_plan disk = {rolls ? rolls : quiet_rolls, .before_change = before_change};
    if (rolls && !roll_one_in(rolls, 4)) {
        disk.usual = roll_time(100 * QL_MILLISECOND);
        disk.longest = roll_time(QL_SECOND);
    }
    shared_disk_start(disk);
    play.network = ql_network_model_new(&costs, 1);
    play.others = ql_group_new();
    ql_group *roots = ql_group_new();
    (void)ql_spawn(play.others, "patience", notice_hang, NULL);
    for (int i = 0; i < (rolls ? ROOTS : 1); i++) {
        play.roots[i].number = i;
        (void)ql_spawn(roots, "root", be_root, &play.roots[i]);
    }
    ql_group_join(roots);
    ql_group_free(roots);
    (void)ql_sleep(play.host_count ? LINGER_NS + 20 * TIMEOUT_NS : 0);
    for (int i = 0; i < play.host_count; i++)
        if (play.hosts[i].exchange)
            play.failure = "a host lingers without bound";
    ql_group_free(play.others);
    ql_network_model_free(play.network);
    shared_disk_stop();
}

static char *run_schedule(const drawn_job *job, dice *rolls, bool disturbed) {
    memset(&play, 0, sizeof play);
    play.job = *job;
    play.verbose = disturbed && getenv("QUADLINK_TEST_SEED");
    play.rolls = disturbed ? rolls : NULL;
    play.cost = disturbed ? QL_MILLISECOND * (50 << roll_between(rolls, 0, 6)) : QL_MILLISECOND;
    play.span = play.cost * job->generations * (job->population / 8 + 1);
    play.host_count = disturbed ? roll_between(rolls, 1, MOST_HOSTS) : 0;
    play.faults_left = ROOTS - 1;
    fitness_start(&fitness, job->traits);
    assert_ok(ql_run(direct, rolls,
                     &(ql_settings){.virtual_clock = true, .seed = roll(rolls), .stack_size = 1 << 20}));
    assert_null(play.failure);
    if (!play.is_over)
        fail_msg("no root finished: %s; %s; %s", play.roots[0].error, play.roots[1].error,
                 play.roots[2].error);
    outcome_check_consistent(job->traits.expensive, job->traits.noisy);
    return outcome_read();
}

static ql_status pass_over(void *context, const ql_event *event) {
    (void)context, (void)event;
    return QL_OK;
}

static void a_schedule_ends_with_the_fault_free_result(dice *rolls) {
    drawn_job job = draw_job(rolls);
    while (!job.traits.expensive && !roll_one_in(rolls, 4))
        job = draw_job(rolls);
    if (getenv("QUADLINK_TEST_SEED"))
        printf("%s", job.text);
    char *disturbed = run_schedule(&job, rolls, true);
    bool is_whole = true;
    if (job.traits.expensive)
        assert_ok(ql_journal_walk(RUN_FOLDER, pass_over, NULL, &is_whole));
    seen.schedules++;
    seen.takeovers += play.roots[1].has_led || play.roots[2].has_led;
    seen.second_takeovers += play.roots[1].has_led && play.roots[2].has_led;
    char *undisturbed = job.model == STEADY_STATE ? NULL : run_schedule(&job, rolls, false);
    bool agree = !undisturbed || outcomes_agree(undisturbed, disturbed);
    free(disturbed);
    free(undisturbed);
    assert_true(agree && is_whole);
}

static void the_schedules_reached_every_kind_of_fault(void **state) {
    (void)state;
    unsigned all = seen.schedules;
    print_message("%u schedules: %u takeovers, and %u by both standbys; %u thaws; %u returns of hosts, which "
                  "brought work to %u roots\n",
                  all, seen.takeovers, seen.second_takeovers, seen.thaws, seen.returns, seen.brought_back);
    if (all < 100)
        skip();
    assert_true(seen.takeovers > all / 2 && seen.second_takeovers > all / 10 && seen.thaws > all / 4);
    assert_true(seen.returns > all && seen.brought_back > all / 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        property_test(a_schedule_ends_with_the_fault_free_result, SCHEDULES),
        cmocka_unit_test(the_schedules_reached_every_kind_of_fault),
    };
    return run_in_memory_folder(tests);
}
