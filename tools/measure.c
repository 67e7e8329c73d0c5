/* Each constant of a machine comes from a real job that does little else, so it includes all that Quadlink
 * adds to the hardware. */
#include <quadlink/internal/measure.h>

#include <quadlink/internal/job.h>

#include <math.h>
#include <quadlink/internal/machine.h>
#include <stdio.h>
#include <time.h>

enum { PROBES = 5 };

typedef struct {
    const char *ssh;
    int64_t probe_ns;
    double cpu_at_start;
} gauge;

/* Of one generation. */
typedef struct {
    double seconds, cpu_seconds; /* the second is the root's, on all its threads */
    double operations, bytes_bred, bytes_sent;
} reading;

static double cpu_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / QL_SECOND;
}

static void note_start(const ql_progress *progress, void *context) {
    gauge *self = context;
    if (progress->evaluations == 0)
        self->cpu_at_start = cpu_seconds();
}

static ql_status read_result(const gauge *self, const ql_job *job, const ql_result *result, reading *each) {
    if (ql_result_number(result, "hosts_lost") > 0)
        return ql_fail(QL_FAILED, "the other host was lost while its link was being measured");
    double population = (double)job->method->population;
    double generations = ql_result_number(result, "evaluations") / population;
    *each = (reading){ql_result_number(result, "seconds") / generations,
                      (cpu_seconds() - self->cpu_at_start) / generations,
                      population * job->problem->operations, population * ql_method_child_bytes(job->method),
                      ql_result_number(result, "nodes.0.bytes_sent") / generations};
    return QL_OK;
}

static ql_status probe(gauge *self, const char *problem, int population, int hosts, reading *each) {
    char text[512];
    snprintf(text, sizeof text,
             "%s\nsearch: {method: ga, population: %d, shares: equal, seed: 1}\n"
             "stop: {time: %lldns, solved: false}\ntopology: tree:%d\n",
             problem, population, (long long)self->probe_ns, hosts);
    bool remote = hosts > 1 && self->ssh;
    ql_job_settings settings = {.no_folder = true,
                                .threads = 1,
                                .hosts = remote ? 1 : hosts,
                                .ssh = remote ? self->ssh : NULL,
                                .progress = note_start,
                                .context = self};
    ql_job *job = NULL;
    ql_result *result = NULL;
    QL_TRY(ql_job_parse("a probe", text, &job));
    ql_status status = ql_job_run(job, &settings, &result);
    if (status == QL_OK)
        status = read_result(self, job, result, each);
    ql_result_free(result);
    ql_job_free(job);
    return status;
}

#define SPHERE(count) "parameters: {x: {real: [-5, 5], count: " #count "}}\nfitness: {builtin: sphere}"

static ql_status measure_node(gauge *self, ql_speeds *speeds) {
    reading network, sphere;
    QL_TRY(probe(self, "network: {data: 'encdec:256', hidden: [32]}", 32, 1, &network));
    QL_TRY(probe(self, SPHERE(100), 256, 1, &sphere));
    speeds->operations = network.operations / network.seconds;
    speeds->breeding =
        sphere.bytes_bred / fmax(sphere.seconds - sphere.operations / speeds->operations, sphere.seconds / 2);
    return QL_OK;
}

/* In the model a message costs one processor, then the line, and then the other processor. In truth the three
 * overlap, so the processors' part is cut where need be, for the sum to be the time that was measured. */
static ql_status measure_link(gauge *self, ql_link_costs *link) {
    const double most_for_each_processor = 0.45;
    reading small, alone, large;
    QL_TRY(probe(self, SPHERE(1), 2, 2, &small));
    QL_TRY(probe(self, SPHERE(4000), 64, 1, &alone));
    QL_TRY(probe(self, SPHERE(4000), 64, 2, &large));
    double one_way = small.seconds / 2,
           message = fmin(small.cpu_seconds / 2, most_for_each_processor * one_way);
    link->message_cpu_ns = (ql_time)(message * QL_SECOND);
    link->latency_ns = (ql_time)((one_way - 2 * message) * QL_SECOND);

    double moving = fmax(large.seconds - alone.seconds - small.seconds, large.seconds / 100);
    double handling = fmax(large.cpu_seconds - alone.cpu_seconds - small.cpu_seconds, 0);
    handling = fmin(handling, most_for_each_processor * moving);
    link->byte_cpu_ns = handling / large.bytes_sent * QL_SECOND;
    link->bytes_per_second = large.bytes_sent / (moving - 2 * handling);
    return QL_OK;
}

ql_status ql_measure_machine(const char *ssh, int64_t duration_ns, ql_writer *out) {
    if (ssh && strchr(ssh, ','))
        return ql_fail(QL_INVALID, "--ssh: one link is measured, so name one machine");
    gauge self = {.ssh = ssh, .probe_ns = duration_ns / PROBES};
    ql_machine machine = {0};
    QL_TRY(measure_link(&self, &machine.link));
    QL_TRY(measure_node(&self, &machine.speeds));
    ql_put_format(out, "# Measured by quadlink measure, over a link %s.\nformat: 1\n",
                  ssh ? "to another machine" : "between two processes of one machine");
    ql_machine_put(&machine, out);
    return ql_writer_status(out);
}
