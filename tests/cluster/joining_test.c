/* A root that listens and a joiner that waits, each with a runtime of its own. */
#include "cluster/squares.h"
#include "support/testing.h"

#include <quadlink/internal/error.h>
#include <quadlink/internal/launch.h>

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

typedef struct {
    char address[64];
    pthread_t joiner;
    atomic_bool awaits_next_run, dismissed;
    atomic_int sittings; /* in which the joiner was sent the job */
    int hosts_lost;
} meeting;

static meeting lab;

/* ---- The joiner ---- */

static ql_status open_after_first_sitting(const void *setup, size_t size, void **context) {
    return lab.sittings++ == 0 ? ql_fail(QL_FAILED, "this machine cannot run the job")
                               : squares.open_host(setup, size, context);
}

static ql_status serve(ql_exchange *exchange, const ql_ticket *ticket, void *service) {
    return ql_farm_serve(exchange, ticket, service);
}

static void hear_joiner(const char *line, void *unused) {
    (void)unused;
    if (strstr(line, "waiting for the next run"))
        lab.awaits_next_run = true;
}

static bool is_dismissed(void *unused) {
    (void)unused;
    return lab.dismissed;
}

static void *join(void *unused) {
    ql_service service = squares;
    service.open_host = open_after_first_sitting;
    ql_serve_options options = {"test", serve, &service, 1,
                                .callbacks = {hear_joiner, is_dismissed, .context = unused}};
    (void)ql_launch_join(&options, lab.address, "key", 1, true);
    return NULL;
}

/* ---- The root ---- */

static void hear_root(const char *line, void *unused) {
    if (!lab.address[0] && sscanf(line, "listening at %63s", lab.address) == 1)
        pthread_create(&lab.joiner, NULL, join, unused);
}

static ql_status attend(ql_farm *farm, ql_time duration) {
    ql_task_result *results;
    size_t count;
    ql_status status = ql_farm_collect(farm, &results, &count, ql_after(duration));
    lab.hosts_lost = ql_farm_hosts_lost(farm);
    return status == QL_TIMEOUT ? QL_OK : status;
}

static ql_status see_joiner_fail(ql_farm *farm, void *unused) {
    (void)unused;
    while (!lab.awaits_next_run && lab.sittings < 2)
        QL_TRY(attend(farm, 10 * QL_MILLISECOND));
    return attend(farm, 500 * QL_MILLISECOND); /* in which it would be back */
}

static ql_status see_joiner_ready(ql_farm *farm, void *unused) {
    (void)unused;
    while (ql_farm_ready_nodes(farm) < 2)
        QL_TRY(attend(farm, 10 * QL_MILLISECOND));
    return QL_OK;
}

typedef struct {
    ql_status (*master)(ql_farm *farm, void *arg);
} part;

static ql_status lead(ql_cluster *cluster, void *argument) {
    ql_topology *alone = NULL;
    QL_TRY(ql_topology_new("tree:1", &alone));
    ql_farm_settings settings = {.service = &squares, .setup = number_blob(0)};
    ql_status status = ql_farm_run(cluster, alone, &settings, ((part *)argument)->master, NULL);
    ql_blob_release(settings.setup);
    ql_topology_free(alone);
    return status;
}

static ql_launch listening_at(const char *address) {
    return (ql_launch){.program = "test", .placement = {.listen = address, .key_file = "key", .threads = 1}};
}

/* ---- The tests ---- */

static void write_key(void) {
    ql_key key;
    assert_ok(ql_key_generate(&key));
    assert_ok(ql_key_write(&key, "key"));
}

static void a_joiner_that_fails_sits_out_that_run_and_joins_the_next(void **state) {
    (void)state;
    write_key();
    ql_launch launch = listening_at("tcp://127.0.0.1:*");
    launch.callbacks.say = hear_root;
    assert_ok(ql_launch_lead(&launch, lead, &(part){see_joiner_fail}, NULL));
    assert_int_equal(lab.sittings, 1);
    assert_int_equal(lab.hosts_lost, 1);

    launch = listening_at(lab.address);
    assert_ok(ql_launch_lead(&launch, lead, &(part){see_joiner_ready}, NULL));
    assert_int_equal(lab.sittings, 2);
    lab.dismissed = true;
    pthread_join(lab.joiner, NULL);
}

static void a_root_that_listens_has_descriptors_for_a_full_run(void **state) {
    (void)state;
    enum { JOINERS = 4096 };
    write_key();
    struct rlimit files;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &files), 0);
    if (files.rlim_max < JOINERS)
        skip();
    files.rlim_cur = 1024;
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &files), 0);
    ql_launch launch = listening_at("tcp://127.0.0.1:*");
    assert_ok(ql_launch_lead(&launch, NULL, NULL, NULL));
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &files), 0);
    assert_true(files.rlim_cur >= JOINERS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(a_joiner_that_fails_sits_out_that_run_and_joins_the_next),
        scratch_test(a_root_that_listens_has_descriptors_for_a_full_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
