#include "hosts.h"

#include <quadlink/internal/launch.h>
#include <quadlink/internal/list.h>
#include <quadlink/internal/shards.h>
#include <quadlink/internal/slurm.h>
#include <quadlink/internal/wiring.h>

#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    ql_job *job;
    const ql_job_settings *settings;
    const ql_job_leader *work;
} leading;

static void say_for_root(const char *line, void *context) {
    const ql_job_settings *settings = ((const leading *)context)->settings;
    if (settings->say)
        settings->say(line, settings->context);
}

static bool is_interrupted(void *context) {
    return atomic_load(&((const leading *)context)->job->interrupted);
}

static bool is_replaced(void *context) {
    return ql_claim_was_taken_over(*((const leading *)context)->work->claim);
}

static ql_status check_some_host_holds(const ql_yaml *place, const char *what, ql_needs needs,
                                       ql_cluster *cluster) {
    ql_needs most = {0};
    for (int seat = 0; seat < ql_cluster_seat_count(cluster); seat++) {
        ql_needs offer = ql_cluster_host_offer(cluster, seat);
        most.gpus = offer.gpus > most.gpus ? offer.gpus : most.gpus;
        most.cores = offer.gpus >= needs.gpus && offer.cores > most.cores ? offer.cores : most.cores;
    }
    if (most.gpus < needs.gpus)
        return ql_yaml_fail(place,
                            "%s needs %d GPU%s, but no host offers %s%.0d; a host's GPUs come from "
                            "CUDA_VISIBLE_DEVICES, or from --gpus as a count or a list with a comma, and "
                            "hosts on one machine share a list out",
                            what, needs.gpus, needs.gpus == 1 ? "" : "s", most.gpus ? "more than " : "any",
                            most.gpus);
    if (most.cores < needs.cores)
        return ql_yaml_fail(place,
                            "%s needs %d cores, but no host%s offers more than %d; lower its cores, or run "
                            "with --cores %d to overload the hosts",
                            what, needs.cores, needs.gpus ? " with enough GPUs" : "", most.cores,
                            needs.cores);
    return QL_OK;
}

static ql_status check_hosts_suffice(const ql_job *job, ql_cluster *cluster) {
    const ql_problem *problem = job->problem;
    const ql_yaml *fitness = ql_yaml_get(job->document, "fitness");
    if (!problem->steps)
        return check_some_host_holds(ql_yaml_get(fitness, "gpus"), "an evaluation",
                                     (ql_needs){0, (int)problem->gpus}, cluster);
    for (size_t i = 0; i < problem->step_count; i++) {
        const ql_fitness_step *step = &problem->steps[i];
        char what[80];
        snprintf(what, sizeof what, "step %s", step->name);
        QL_TRY(check_some_host_holds(ql_yaml_get(fitness, "steps")->items[i], what,
                                     (ql_needs){(int)step->cores, (int)step->gpus}, cluster));
    }
    return QL_OK;
}

static ql_status fit_and_lead(ql_cluster *cluster, void *argument) {
    const leading *root = argument;
    const ql_job_settings *settings = root->settings;
    bool replaced = settings->hosts || settings->ssh || ql_launch_is_task();
    bool listed = !replaced && ql_job_get(root->job, "topology.hosts");
    /* On one host --threads leaves the topology alone. */
    if (!listed && ql_cluster_seat_count(cluster) == 1 && !settings->cores)
        ql_cluster_set_own_cores(cluster, ql_usable_cores());
    ql_needs node = {ql_fitness_cores(root->job->problem), ql_fitness_gpus(root->job->problem)};
    ql_cluster_set_node_needs(cluster, node);
    int count = ql_cluster_default_nodes(cluster, node.cores);
    /* Jobs are submitted from a login machine, whose cores are not for computing. Node 0 must be here. */
    if (settings->submit && ql_cluster_seat_count(cluster) == 1 && !listed && !ql_slurm_cores())
        count = 1;
    bool simulated = ql_cluster_is_simulated(cluster);
    bool more_may_come = ql_cluster_is_open(cluster) || root->work->legacy->inherited.hosts.count > 0;
    QL_TRY(simulated || more_may_come ? QL_OK : check_hosts_suffice(root->job, cluster));
    QL_TRY(ql_job_fit_topology(root->job, simulated ? QL_SIMULATED_NODES : count, replaced || simulated));
    QL_TRY(ql_cluster_reserve_descriptors(cluster, root->job->topology,
                                          ql_fitness_descriptors(root->job->problem)));
    return root->work->lead(cluster, root->work->arg);
}

bool ql_job_is_host(void) {
    return ql_launch_is_started_host() || ql_launch_rank() > 0;
}

ql_status ql_job_check_role(const ql_job_settings *settings) {
    /* A started host that went on to start hosts of its own would never stop. */
    if (ql_launch_is_started_host() || (settings->hosts != 1 && ql_job_is_host()))
        return ql_fail(QL_MISUSE,
                       "ql_job_run: this program was started as a host of another's run; begin main "
                       "with: if (ql_job_is_host()) return ql_job_serve(NULL) != QL_OK;");
    return QL_OK;
}

ql_status ql_job_check_offer(int cores, const char *gpus) {
    if (cores < 0 || cores > QL_CORE_LIMIT)
        return ql_fail(QL_INVALID, "a host may offer 1 to %d cores, not %d", QL_CORE_LIMIT, cores);
    ql_writer names = {0};
    ql_status status = ql_gpus_choose(gpus, 0, 1, &names);
    ql_writer_free(&names);
    return status;
}

static ql_status check_may_spread(const ql_job *job, const ql_job_settings *settings) {
    bool spread =
        settings->hosts ? settings->hosts > 1 : ql_launch_is_task() || ql_job_get(job, "topology.hosts.1");
    spread = spread || settings->ssh || settings->listen || settings->submit;
    if (ql_job_shares_memory(job) && (spread || settings->machine))
        return ql_yaml_fail(ql_yaml_get(ql_yaml_get(job->document, "search"), "method"),
                            "the threads of method %s update one model in memory, which %s do not share; "
                            "run it on this host alone, or use method: sgd",
                            ql_job_method_name(job),
                            spread ? "several hosts" : "a simulated machine's nodes");
    if (ql_fitness_is_callback(job->problem) && spread)
        return ql_fail(QL_INVALID, "a fitness callback serves only one host; for more, build it as a library "
                                   "and name that in fitness.library");
    return QL_OK;
}

/* ---- Whether this very program can be started as a host ---- */

/* A walk through the loaded objects, in which each library comes after one that needs it. */
typedef struct {
    size_t seen;
    QL_LIST(const char *) needed; /* by the program, directly or not */
    bool linked;                  /* the object that holds this code is the program, or one of those */
    ql_status status;
} object_walk;

/* NOLINTBEGIN(performance-no-int-to-ptr): ELF gives addresses as numbers */
static ql_status note_needs(object_walk *walk, uintptr_t base, const ElfW(Dyn) * entries) {
    uintptr_t names = 0;
    for (const ElfW(Dyn) *entry = entries; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_STRTAB) /* which only some processors' loaders relocate */
            names = entry->d_un.d_ptr < base ? base + entry->d_un.d_ptr : entry->d_un.d_ptr;
    for (const ElfW(Dyn) *entry = entries; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_NEEDED)
            QL_TRY(ql_list_append(&walk->needed, basename((const char *)(names + entry->d_un.d_val))));
    return QL_OK;
}

static int visit_object(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size;
    object_walk *walk = context;
    walk->linked = walk->seen++ == 0;
    for (size_t i = 0; i < walk->needed.count; i++)
        walk->linked = walk->linked || strcmp(walk->needed.items[i], basename(object->dlpi_name)) == 0;
    for (const ElfW(Phdr) *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum; part++) {
        uintptr_t start = object->dlpi_addr + part->p_vaddr;
        if (part->p_type == PT_LOAD && (uintptr_t)visit_object - start < part->p_memsz)
            return 1;
        if (part->p_type == PT_DYNAMIC && walk->linked)
            walk->status = note_needs(walk, object->dlpi_addr, (const void *)start);
    }
    return walk->status != QL_OK;
}
/* NOLINTEND(performance-no-int-to-ptr) */

static bool starts_default_program(const ql_job *job, const ql_job_settings *settings) {
    if (settings->program || settings->machine)
        return false;
    if (settings->hosts || settings->ssh || settings->submit || ql_launch_is_task())
        return settings->hosts > 1 || settings->ssh || settings->submit;
    const ql_yaml *hosts = ql_yaml_get(ql_yaml_get(job->document, "topology"), "hosts");
    for (size_t i = 1; hosts && i < hosts->count; i++)
        if (!ql_yaml_get(hosts->items[i], "program"))
            return true;
    return false;
}

/* A program that loaded us with dlopen, such as Python, has no main that would serve as a host. */
static ql_status check_may_start_hosts(const ql_job *job, const ql_job_settings *settings) {
    if (!starts_default_program(job, settings))
        return QL_OK;
    object_walk walk = {0};
    dl_iterate_phdr(visit_object, &walk);
    ql_list_free(&walk.needed);
    if (walk.status != QL_OK || walk.linked)
        return walk.status;
    return ql_fail(QL_MISUSE,
                   "ql_job_run: this program loaded Quadlink with dlopen, so it cannot be started as a "
                   "host; set `program` in ql_job_settings to the path of quadlink");
}

/* ---- Leading ---- */

static ql_status check_submit(const ql_job_settings *settings) {
    if (settings->submit_limit < 0 || settings->submit_limit > QL_MOST_SUBMITTED)
        return ql_fail(QL_INVALID, "--submit-limit must be from 1 to %d, not %d", QL_MOST_SUBMITTED,
                       settings->submit_limit);
    if (settings->submit_limit && !settings->submit)
        return ql_fail(QL_INVALID, "--submit-limit needs --submit, as in --submit 'sbatch --time=60'");
    if (settings->submit && settings->machine)
        return ql_fail(QL_INVALID, "--machine simulates every node here; leave out --submit");
    if (settings->submit && settings->no_folder)
        return ql_fail(QL_MISUSE,
                       "ql_job_run: submit needs a run folder, through which the jobs find the run");
    return QL_OK;
}

/* The most that any one step needs. */
static ql_needs needs_of_trial(const ql_problem *problem) {
    ql_needs most = {ql_fitness_cores(problem), ql_fitness_gpus(problem)};
    for (size_t i = 0; problem->steps && i < problem->step_count; i++) {
        most.cores = problem->steps[i].cores > most.cores ? (int)problem->steps[i].cores : most.cores;
        most.gpus = problem->steps[i].gpus > most.gpus ? (int)problem->steps[i].gpus : most.gpus;
    }
    return most;
}

static ql_status prepare_submitter(ql_job *job, const ql_job_settings *settings, const char *program,
                                   ql_submitter **submitter) {
    QL_TRY(check_submit(settings));
    ql_submit_settings request = {settings->submit,
                                  settings->submit_limit ? settings->submit_limit : QL_USUAL_SUBMIT_LIMIT,
                                  program, settings->say, settings->context};
    QL_TRY(ql_submitter_new(&request, submitter));
    int each = settings->submit
                   ? ql_submitter_estimate(*submitter, needs_of_trial(job->problem), &job->interrupted)
                   : 0;
    return ql_job_expect_nodes(job, (int64_t)each * request.limit);
}

void ql_job_inherit_placement(const ql_job *job, const ql_legacy *inherited, ql_job_settings *settings) {
    const ql_placement *before = &inherited->placement;
    if (!job->takes_over || !inherited->run || settings->hosts || settings->ssh || settings->submit)
        return;
    settings->submit = inherited->submit[0] ? inherited->submit : NULL;
    settings->submit_limit = inherited->submit_limit;
    settings->hosts = before->hosts;
    settings->ssh = before->ssh[0] ? before->ssh : NULL;
    settings->threads = settings->threads ? settings->threads : before->threads;
    settings->cores = settings->cores ? settings->cores : before->cores;
    settings->gpus = settings->gpus || !before->gpus[0] ? settings->gpus : before->gpus;
}

/* A crash in the evening should cost nothing by the morning. But in an allocation the wait is paid for, and a
 * run with no folder can only be cut off, and not resumed. Quick work is not worth holding, so then only
 * tasks linger, for as long as it takes one of them to take over. */
static ql_time usual_linger(const ql_job *job, const ql_job_settings *settings) {
    const ql_time minute = 60 * QL_SECOND;
    if (!job->problem->expensive)
        return ql_launch_is_task() ? 2 * minute : 0;
    return ql_launch_is_task() || settings->submit || settings->no_folder ? 30 * minute : minute * 60 * 24;
}

ql_status ql_job_lead_hosts(ql_job *job, const ql_job_settings *settings, const ql_job_leader *leader) {
    const ql_machine *machine = leader->machine;
    ql_submission *submission = leader->submission;
    QL_TRY(check_may_spread(job, settings));
    QL_TRY(check_may_start_hosts(job, settings));
    if (machine && job->problem->operations == 0 && job->problem->cost_ns == 0)
        return ql_yaml_fail(
            ql_yaml_get(job->document, "fitness"),
            "a simulated machine cannot tell how long your code takes; say so, as in --set fitness.cost=90s");
    static const char self[] = "/proc/self/exe";
    char path[PATH_MAX];
    const char *program = settings->program ? settings->program : realpath(self, path) ? path : self;
    QL_TRY(prepare_submitter(job, settings, program, &submission->submitter));
    /* A copy, since resuming may check the job again. */
    ql_yaml *topology = ql_yaml_copy(ql_yaml_get(job->document, "topology"));
    if (!topology)
        return ql_out_of_memory();
    leading root = {job, settings, leader};
    ql_launch launch = {
        .program = QL_PROGRAM_NAME,
        .command = (const char *const[]){program, "host", NULL},
        .placement = {settings->hosts, settings->ssh, settings->listen, settings->key_file, settings->threads,
                      machine, settings->cores, settings->gpus},
        .topology = topology,
        .node_count = job->default_topology ? 0 : ql_topology_node_count(job->topology),
        .callbacks = {say_for_root, is_interrupted, &root, is_replaced},
        .heals = true,
        .usual_linger = usual_linger(job, settings),
        .inherited = leader->legacy->inherited.run ? &leader->legacy->inherited : NULL,
        .takes_over = job->takes_over,
        .legacy = &leader->legacy->own,
        .invitation = settings->submit ? &submission->orders : NULL,
    };
    ql_status status = ql_launch_lead(&launch, fit_and_lead, &root, NULL);
    ql_yaml_free(topology);
    return status;
}

void ql_job_dismiss_hosts(bool (*interrupted)(void *context), void *context) {
    ql_launch_dismiss(QL_PROGRAM_NAME,
                      &(ql_launch_callbacks){.interrupted = interrupted, .context = context});
}
