/* The body of a node program's main: as the root of `quadlink launch` or of a step, as one of their other
 * hosts, as one that `quadlink join` has started, or alone. */
#include "launch/callbacks.h"
#include "launch/children/records.h"
#include "launch/exit_watchdog.h"
#include "launch/labels.h"
#include "launch/orders.h"

#include <quadlink/internal/numeral.h>
#include <quadlink/internal/wiring.h>

#include <stdlib.h>
#include <unistd.h>

enum { EXIT_BAD_INPUT = 2 };

typedef struct {
    int (*program)(ql_node *, void *);
    void *arg;
    bool heals;       /* it is a master and workers */
    const char *name; /* not the file's, which `program:` may change from host to host */
    bool labelled;
    ql_orders orders;          /* from `quadlink launch` */
    ql_yaml *description;      /* of the topology, if one was given */
    ql_topology *topology;     /* NULL while it is to fit the hosts */
    int node_status;           /* of the node that failed */
    ql_exit_watchdog watchdog; /* the root's, if it is labelled */
} main_run;

/* An error may have several lines, as the report of a deadlock has. */
static void complain(const char *text, void *unused) {
    ql_writer line = {0};
    ql_put_format(&line, "quadlink: ");
    do {
        size_t length = strcspn(text, "\n");
        ql_put_raw(&line, text, length);
        ql_labels_pass(STDERR_FILENO, ql_writer_text(&line), line.size, unused);
        line.size = 0;
        text += length;
    } while (*text++);
    ql_writer_free(&line);
}

static int run_node(ql_node *node, void *argument) {
    const main_run *run = argument;
    if (run->labelled && ql_labels_enter(node) != QL_OK)
        return EXIT_FAILURE;
    return run->program(node, run->arg);
}

static int exit_status_for(int given) {
    return given >= 1 && given <= 255 ? given : EXIT_FAILURE;
}

static void expect_end(void *run, int node_status, const char *text) {
    ql_exit_watchdog_fail(&((main_run *)run)->watchdog, exit_status_for(node_status), text);
}

static ql_node_program program_of(main_run *run) {
    return (ql_node_program){
        .run = run_node, .arg = run, .notify = run->heals ? ql_roles_notify : NULL, .reports_deadlock = true};
}

/* A program that runs alone is its own main's to end. */
static ql_status run_cluster(ql_cluster *cluster, main_run *run) {
    ql_node_program program = program_of(run);
    if (run->labelled) {
        QL_TRY(ql_exit_watchdog_arm(&run->watchdog, EXIT_FAILURE));
        program.on_failure = expect_end;
    }
    ql_status status = ql_cluster_run(cluster, run->topology, &program, &run->node_status);
    if (run->labelled)
        ql_exit_watchdog_disarm(&run->watchdog);
    return status;
}

static ql_status serve(ql_exchange *exchange, const ql_ticket *ticket, void *run) {
    ql_node_program program = program_of(run);
    return ql_cluster_serve(exchange, ticket, &program);
}

static ql_status lead(ql_cluster *cluster, void *argument) {
    main_run *run = argument;
    const ql_machine *machine = run->orders.placement.machine;
    if (run->heals && ql_cluster_is_spread(cluster))
        ql_cluster_set_own_cores(cluster, ql_thread_count() - 1); /* the spare thread is for no node */
    int usual = machine ? QL_SIMULATED_NODES : run->labelled ? ql_cluster_default_nodes(cluster, 1) : 1;
    if (!run->topology)
        QL_TRY(ql_topology_default(usual, &run->topology));
    if (ql_cluster_is_spread(cluster))
        QL_TRY(ql_cluster_reserve_descriptors(cluster, run->topology, 0));
    QL_TRY(run_cluster(cluster, run));
    if (machine)
        ql_say(&(ql_launch_callbacks){.say = complain}, "simulated: this would take %s s on %s",
               ql_number_format((double)ql_now() / QL_SECOND, 9).text, machine->name);
    return QL_OK;
}

static ql_status read_topology(main_run *run) {
    if (!run->orders.topology || !run->orders.topology[0])
        return QL_OK;
    QL_TRY(ql_topology_load(run->orders.topology, &run->description, &run->topology));
    if (!ql_topology_is_shaped(run->description)) {
        ql_topology_free(run->topology);
        run->topology = NULL;
    }
    return QL_OK;
}

static int be_root(main_run *run) {
    ql_status status = run->orders.placement.listen && !run->heals
                           ? ql_fail(QL_INVALID, "no host can join a program whose main calls ql_node_main; "
                                                 "--listen and --key are for jobs, and for ql_master_main")
                           : read_topology(run);
    ql_launch launch = {.program = run->name,
                        .command = run->orders.command,
                        .placement = run->orders.placement,
                        .topology = run->description,
                        .node_count = run->topology ? ql_topology_node_count(run->topology) : 0,
                        .users_program = true,
                        .has_spare_thread = run->heals,
                        .callbacks.say = complain};
    if (launch.placement.ssh && !launch.placement.ssh[0])
        launch.placement.ssh = NULL;
    int crash_status = 0;
    if (status == QL_OK)
        status = ql_launch_lead(&launch, lead, run, run->heals ? NULL : &crash_status);
    /* A program that runs alone returns its node's status with no message, as any main would. */
    if (status != QL_OK && (run->labelled || !run->node_status))
        complain(ql_error_text(), NULL);
    if (launch.placement.hosts != 1)
        ql_launch_dismiss(run->name, &launch.callbacks);
    if (crash_status || run->node_status)
        return exit_status_for(crash_status ? crash_status : run->node_status);
    return status == QL_INVALID ? EXIT_BAD_INPUT : status != QL_OK;
}

static int be_host(main_run *run) {
    bool root_will_tell = ql_launch_is_started_host();
    ql_status status =
        ql_launch_serve(&(ql_serve_options){run->name, serve, run, .threads = run->orders.placement.threads});
    if (status != QL_OK && !root_will_tell)
        complain(ql_error_text(), NULL);
    return status != QL_OK;
}

static int be_joiner(main_run *run) {
    const ql_orders *orders = &run->orders;
    ql_serve_options options = {.program = run->name,
                                .serve = serve,
                                .arg = run,
                                .threads = orders->placement.threads,
                                .callbacks.say = complain,
                                .cores = orders->placement.cores,
                                .gpus = orders->placement.gpus};
    ql_status status =
        ql_launch_join(&options, orders->root, orders->placement.key_file, orders->nodes, orders->waits);
    if (status != QL_OK)
        complain(ql_error_text(), NULL);
    return status == QL_INVALID ? EXIT_BAD_INPUT : status != QL_OK;
}

static int run_main(main_run run) {
    bool launched = getenv(QL_ROOT_VARIABLE), started = ql_launch_is_started_host();
    run.labelled = launched || started || ql_launch_is_task();
    ql_status status = run.program ? QL_OK
                       : run.heals ? ql_fail(QL_MISUSE, "ql_master_main needs a master and a worker")
                                   : ql_fail(QL_MISUSE, "ql_node_main needs a program");
    if (status == QL_OK && run.labelled)
        status = ql_labels_begin(launched || started);
    if (status == QL_OK && launched)
        status = ql_orders_accept(QL_ROOT_VARIABLE, &run.orders);

    int exit_status = EXIT_FAILURE;
    if (status != QL_OK)
        complain(ql_error_text(), NULL);
    else if (launched && run.orders.root[0])
        exit_status = be_joiner(&run);
    else if (started || (ql_launch_rank() > 0 && run.orders.placement.hosts != 1))
        exit_status = be_host(&run);
    else
        exit_status = be_root(&run);
    ql_labels_end();
    if (launched)
        ql_record_send(STDERR_FILENO, QL_RECORD_DONE, "");
    ql_topology_free(run.topology);
    ql_yaml_free(run.description);
    ql_orders_clear(&run.orders);
    return exit_status;
}

int ql_node_main(int (*program)(ql_node *, void *), void *arg) {
    return run_main((main_run){.program = program, .arg = arg, .name = "a node program"});
}

int ql_master_main(int (*master)(ql_node *, void *), int (*worker)(ql_node *, void *), void *arg) {
    return run_main((main_run){.program = master && worker ? ql_roles_run : NULL,
                               .arg = &(ql_roles){.master = master, .worker = worker, .arg = arg},
                               .heals = true,
                               .name = "a master and workers"});
}
