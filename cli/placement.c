#include "placement.h"

#include "show/progress.h"

#include <quadlink/internal/submit.h>

#define TOPOLOGY_FLAG                                                                                        \
    QL_OPTION("topology", QL_FLAG_TOPOLOGY, "TOPOLOGY",                                                      \
              "a short form such as tree:16, or a file (default: a ternary tree with a node for each "       \
              "core of each host)")
#define THREADS_FLAG                                                                                         \
    QL_OPTION("threads", QL_FLAG_THREADS, "N",                                                               \
              "scheduler threads of each host (default: its share of its machine's cores)")
#define HOSTS_FLAG                                                                                           \
    QL_OPTION("hosts", QL_FLAG_HOSTS, "N", "spread the nodes over N hosts on this machine, the root included")
#define SSH_FLAG                                                                                             \
    QL_OPTION("ssh", QL_FLAG_SSH, "A,B",                                                                     \
              "spread them over this machine and those; QUADLINK_SSH replaces the ssh command")
#define LISTEN_FLAG                                                                                          \
    QL_OPTION("listen", QL_FLAG_LISTEN, "ADDRESS", "accept quadlink join at tcp://HOST:PORT during the run")
#define KEY_FLAG                                                                                             \
    QL_OPTION("key", QL_FLAG_KEY, "FILE", "the cluster's key, for --listen; quadlink keygen makes one")
#define MACHINE_FLAG                                                                                         \
    QL_OPTION("machine", QL_FLAG_MACHINE, "NAME|FILE",                                                       \
              "simulate the nodes and links of t800, gigabit, infiniband or a file's machine")

const struct poptOption ql_placement_flags[] = {
    TOPOLOGY_FLAG,
    THREADS_FLAG,
    HOSTS_FLAG,
    SSH_FLAG,
    QL_OPTION("cores", QL_FLAG_CORES, "N", "the cores that each host offers (default: those that it finds)"),
    QL_OPTION("gpus", QL_FLAG_GPUS, "N|LIST",
              "the GPUs of each host, or each machine's devices, as in 0,2 (default: CUDA_VISIBLE_DEVICES)"),
    LISTEN_FLAG,
    KEY_FLAG,
    QL_OPTION("submit", QL_FLAG_SUBMIT, "'sbatch OPTIONS'",
              "keep Slurm jobs queued whose machines join the run"),
    QL_OPTION("submit-limit", QL_FLAG_SUBMIT_LIMIT, "N",
              "the most such jobs that are queued or running (default: 4)"),
    MACHINE_FLAG,
    POPT_TABLEEND,
};

const struct poptOption ql_program_placement_flags[] = {
    TOPOLOGY_FLAG, THREADS_FLAG, HOSTS_FLAG, SSH_FLAG, LISTEN_FLAG, KEY_FLAG, MACHINE_FLAG, POPT_TABLEEND,
};

ql_status ql_read_threads(const ql_arguments *arguments, int *threads) {
    enum { THREAD_LIMIT = 1024 };
    return ql_read_count(arguments, QL_FLAG_THREADS, "--threads", THREAD_LIMIT, threads);
}

ql_status ql_read_host_size(const ql_arguments *arguments, ql_host_settings *settings) {
    settings->gpus = ql_flag_value(arguments, QL_FLAG_GPUS);
    QL_TRY(ql_read_count(arguments, QL_FLAG_CORES, "--cores", QL_CORE_LIMIT, &settings->cores));
    return ql_read_threads(arguments, &settings->threads);
}

ql_status ql_read_placement(const ql_arguments *arguments, ql_placement *placement) {
    *placement = (ql_placement){.ssh = ql_flag_value(arguments, QL_FLAG_SSH),
                                .listen = ql_flag_value(arguments, QL_FLAG_LISTEN),
                                .key_file = ql_flag_value(arguments, QL_FLAG_KEY)};
    for (size_t i = 0; i < arguments->flag_count; i++)
        if (arguments->flags[i].flag == QL_FLAG_SSH && arguments->flags[i].value != placement->ssh)
            return ql_fail(QL_INVALID,
                           "--ssh is given twice; name all the machines in one, as in --ssh %s,%s",
                           arguments->flags[i].value, placement->ssh);
    if (placement->ssh && !placement->ssh[0])
        return ql_fail(QL_INVALID, "--ssh: the list of machines is empty");
    QL_TRY(ql_read_count(arguments, QL_FLAG_HOSTS, "--hosts", QL_HOST_LIMIT, &placement->hosts));
    return ql_read_threads(arguments, &placement->threads);
}

ql_status ql_read_job_placement(const ql_arguments *arguments, ql_job_settings *settings) {
    ql_placement placement;
    QL_TRY(ql_read_placement(arguments, &placement));
    ql_host_settings each = {0};
    QL_TRY(ql_read_host_size(arguments, &each));
    settings->threads = each.threads;
    settings->cores = each.cores;
    settings->gpus = each.gpus;
    settings->hosts = placement.hosts;
    settings->ssh = placement.ssh;
    settings->listen = placement.listen;
    settings->key_file = placement.key_file;
    settings->machine = ql_flag_value(arguments, QL_FLAG_MACHINE);
    settings->say = ql_progress_say;
    settings->submit = ql_flag_value(arguments, QL_FLAG_SUBMIT);
    return ql_read_count(arguments, QL_FLAG_SUBMIT_LIMIT, "--submit-limit", QL_MOST_SUBMITTED,
                         &settings->submit_limit);
}
