/* The job is read as the run recorded it and is not checked, so its program need not be on this machine. */
#include "plan/from_run.h"

#include "plan/measured.h"

#include <quadlink/internal/folder.h>
#include <quadlink/internal/json.h>
#include <quadlink/internal/sections.h>
#include <quadlink/internal/settings.h>

#include <inttypes.h>
#include <math.h>

/* A plan lists at most so many times for a step, and is repeated until it has simulated about so many steps.
 */
enum { MOST_TIMES = 100, STEPS_TO_SIMULATE = 10000 };

typedef struct {
    const char *folder;
    ql_yaml *job;
    json_t *result; /* NULL while the run is going, or after it was killed */
    ql_measured_run measured;
    ql_plan_hosts hosts;
    bool hosts_known;
    ql_writer text;
} source;

static const ql_yaml *job_key(const source *self, const char *section, const char *key) {
    return ql_yaml_get(ql_yaml_get(self->job, section), key);
}

static bool says(const ql_yaml *node, const char *word) {
    return node && node->text && strcmp(node->text, word) == 0;
}

/* An absent key leaves the value alone. */
static ql_status read_count(const ql_yaml *map, const char *key, int64_t least, int64_t most,
                            int64_t *value) {
    const ql_yaml *node = ql_yaml_get(map, key);
    return node ? ql_yaml_integer(node, key, least, most, value) : QL_OK;
}

static int64_t larger(int64_t a, int64_t b) {
    return a > b ? a : b;
}

/* ---- The steps ---- */

static ql_status read_needs(const ql_yaml *map, ql_measured_step *step) {
    QL_TRY(read_count(map, "cores", 1, QL_PROCESSOR_LIMIT, &step->cores));
    return read_count(map, "gpus", 0, QL_HOST_GPUS, &step->gpus);
}

static ql_status read_steps(source *self) {
    ql_measured_run *run = &self->measured;
    const ql_yaml *steps = job_key(self, "fitness", "steps");
    ql_measured_step whole = {.name = "evaluation", .cores = 1};
    QL_TRY(read_needs(ql_yaml_get(self->job, "fitness"), &whole));
    if (ql_listed_count(steps) > QL_STEP_LIMIT)
        return ql_yaml_fail(steps, "a plan has at most %d steps", QL_STEP_LIMIT);
    run->has_steps = ql_listed_count(steps) > 0;
    run->step_count = run->has_steps ? ql_listed_count(steps) : 1;
    for (size_t i = 0; i < run->step_count; i++) {
        const ql_yaml *map = run->has_steps ? ql_listed_item(steps, i) : NULL,
                      *name = ql_yaml_get(map, "name");
        run->steps[i] = whole;
        if (name)
            QL_TRY(ql_yaml_text(name, "name", &run->steps[i].name));
        QL_TRY(read_needs(map, &run->steps[i]));
    }
    return QL_OK;
}

static int ascending(const void *a, const void *b) {
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

/* Many times are sorted into equal shares, and each share gives its mean. A time that lies across two shares
 * counts partly in each, so the mean of all is kept. */
static void put_times(ql_writer *out, const char *key, ql_seconds_list *times, int64_t cores) {
    qsort(times->items, times->count, sizeof *times->items, ascending);
    size_t count = times->count, shares = count < MOST_TIMES ? count : MOST_TIMES;
    ql_put_format(out, "    %s: {measured: [", key);
    for (size_t share = 0; share < shares; share++) {
        double sum = 0;
        for (size_t part = share * count; part < (share + 1) * count; part++)
            sum += times->items[part / shares];
        ql_put_format(out, "%s%.6gs", share ? ", " : "", sum / (double)count * (double)cores);
    }
    ql_put_format(out, "]}\n");
}

static ql_status put_step(source *self, ql_measured_step *step) {
    size_t early = step->ended_early.count;
    if (step->finished.count == 0)
        return ql_fail(
            QL_INVALID,
            "%s: no trial has finished the step \"%s\", so its time is unknown; plan the run once one has",
            self->folder, step->name);
    json_t *name = json_string(step->name);
    if (!name)
        return ql_out_of_memory();
    ql_put_format(&self->text, "  - name: ");
    ql_put_json(&self->text, name, JSON_ENCODE_ANY);
    json_decref(name);
    ql_put_format(&self->text, "\n    parallel: %" PRId64 "\n", step->cores);
    if (step->gpus > 0)
        ql_put_format(&self->text, "    gpus: %" PRId64 "\n", step->gpus);
    put_times(&self->text, "time", &step->finished, step->cores);
    if (early > 0) {
        ql_put_format(&self->text, "    ends_early: %.6g\n",
                      (double)early / (double)(early + step->finished.count));
        put_times(&self->text, "early_time", &step->ended_early, step->cores);
    }
    return QL_OK;
}

/* ---- The hosts ---- */

static ql_status add_host(source *self, int64_t cores, int64_t gpus) {
    ql_plan_hosts *hosts = &self->hosts;
    if (cores < 1 || cores > QL_PROCESSOR_LIMIT || gpus < 0)
        return ql_fail(QL_INVALID, "%s: a plan cannot have a host of %" PRId64 " cores and %" PRId64 " GPUs",
                       self->folder, cores, gpus);
    gpus = gpus < QL_HOST_GPUS ? gpus : QL_HOST_GPUS;
    size_t i = 0;
    while (i < hosts->kind_count && (hosts->kinds[i].cores != cores || hosts->kinds[i].gpus != gpus))
        i++;
    if (i == QL_HOST_KIND_LIMIT)
        return ql_fail(QL_INVALID, "%s: a plan has hosts of at most %d sizes", self->folder,
                       QL_HOST_KIND_LIMIT);
    if (i == hosts->kind_count)
        hosts->kinds[hosts->kind_count++] = (ql_host_kind){cores, gpus, 0};
    hosts->kinds[i].count++;
    hosts->cores += cores;
    return QL_OK;
}

static int64_t member_count(const json_t *object, const char *name) {
    return json_integer_value(json_object_get(object, name));
}

/* Without steps or GPUs, each node runs one evaluation, and so stands for its cores. */
static ql_status add_hosts_of_nodes(source *self, const json_t *nodes) {
    int64_t last = 0, count = (int64_t)json_array_size(nodes);
    for (int64_t i = 0; i < count; i++)
        last = larger(last, member_count(json_array_get(nodes, (size_t)i), "host"));
    last -= member_count(json_array_get(nodes, (size_t)count - 1), "merged_hosts") > 0; /* that is no host */
    for (int64_t host = 0; host <= last && host < QL_PROCESSOR_LIMIT; host++) {
        int64_t own = 0;
        for (int64_t i = 0; i < count; i++)
            own += member_count(json_array_get(nodes, (size_t)i), "host") == host;
        if (own > 0)
            QL_TRY(add_host(self, own * self->measured.steps[0].cores, 0));
    }
    return QL_OK;
}

/* There is a node for each so many cores as the narrowest step needs. */
static ql_status add_guessed_host(source *self) {
    const ql_measured_run *run = &self->measured;
    int64_t narrowest = QL_PROCESSOR_LIMIT, widest = 1, gpus = run->gpus;
    for (size_t i = 0; i < run->step_count; i++) {
        narrowest = run->steps[i].cores < narrowest ? run->steps[i].cores : narrowest;
        widest = larger(widest, run->steps[i].cores);
        gpus = larger(gpus, run->steps[i].gpus);
    }
    const ql_yaml *shape = ql_yaml_get(self->job, "topology");
    bool is_tree = shape && shape->text && strncmp(shape->text, "tree:", strlen("tree:")) == 0;
    int64_t nodes = larger(run->nodes, is_tree ? strtol(shape->text + strlen("tree:"), NULL, 10) : 0);
    return add_host(self, larger(widest, (nodes < INT32_MAX ? nodes : INT32_MAX) * narrowest), gpus);
}

static ql_status read_hosts(source *self) {
    const json_t *listed = json_object_get(self->result, "hosts"),
                 *nodes = json_object_get(self->result, "nodes");
    for (size_t i = 0; i < json_array_size(listed); i++)
        QL_TRY(add_host(self, member_count(json_array_get(listed, i), "cores"),
                        member_count(json_array_get(listed, i), "gpus")));
    if (self->hosts.kind_count == 0 && !self->measured.has_steps && self->measured.steps[0].gpus == 0)
        QL_TRY(add_hosts_of_nodes(self, nodes));
    self->hosts_known = self->hosts.kind_count > 0;
    return self->hosts_known ? QL_OK : add_guessed_host(self);
}

static void put_hosts(source *self) {
    ql_put_format(&self->text, "hosts:\n");
    for (const ql_host_kind *kind = self->hosts.kinds; kind < self->hosts.kinds + self->hosts.kind_count;
         kind++)
        ql_put_format(&self->text, "  - {cores: %" PRId64 ", gpus: %" PRId64 ", count: %" PRId64 "}\n",
                      kind->cores, kind->gpus, kind->count);
}

/* ---- The search ---- */

/* NULL unless the run's method proposes single trials. */
static const ql_method_type *sequential_method(const source *self) {
    const ql_method_type *type = NULL;
    for (size_t i = 0; (type = ql_job_method_at(i)); i++)
        if (says(job_key(self, "search", "method"), type->name))
            break;
    return type && type->sequential && !says(job_key(self, "search", "strategy"), "populations") ? type
                                                                                                 : NULL;
}

static bool is_finished(const source *self) {
    return strcmp(ql_json_member_text(self->result, "status"), "finished") == 0;
}

/* A run that is not finished is forecast to the end of its budget. */
static ql_status count_offspring(const source *self, int64_t generation_size, int64_t *offspring) {
    int64_t evaluations = INT64_MAX, generations = -1;
    const ql_yaml *stop = is_finished(self) ? NULL : ql_yaml_get(self->job, "stop");
    QL_TRY(read_count(stop, "evaluations", 0, INT64_MAX, &evaluations));
    QL_TRY(read_count(stop, "generations", 0, INT64_MAX, &generations));
    if (generations >= 0 && generations < evaluations / generation_size)
        evaluations = (generations + 1) * generation_size;
    *offspring = larger(self->measured.trials, evaluations < INT64_MAX ? evaluations : 1);
    return QL_OK;
}

static ql_status put_search(source *self) {
    const ql_measured_run *run = &self->measured;
    const ql_yaml *search = ql_yaml_get(self->job, "search");
    const ql_method_type *sequential = sequential_method(self);
    bool is_steady = says(ql_yaml_get(search, "model"), "steady-state"),
         has_generations = !sequential && !is_steady;
    bool fills_nodes = !ql_yaml_get(search, "parallel") || says(ql_yaml_get(search, "parallel"), "all");
    int64_t size = 1, parallel = 1, offspring = 0;
    QL_TRY(read_count(search, "population", 1, INT64_MAX, &size));
    if (!fills_nodes)
        QL_TRY(read_count(search, "parallel", 1, INT64_MAX, &parallel));
    /* Survivors and repeats are not evaluated, so whole generations show their size better than the job. */
    if (has_generations && run->generations > 1)
        size = (run->trials - run->in_latest_generation + run->generations - 2) / (run->generations - 1);
    else if (has_generations)
        size = larger(larger(size, parallel), run->trials);
    QL_TRY(count_offspring(self, size, &offspring));

    ql_put_format(&self->text, "selection: %s\n", has_generations ? "generational" : "steady-state");
    if (fills_nodes && !has_generations)
        ql_put_format(&self->text, "population: all\n");
    else
        ql_put_format(&self->text, "population: %" PRId64 "\n", has_generations ? size : parallel);
    if (sequential && !sequential->design && !is_steady)
        ql_put_format(&self->text, "window: auto\n");
    ql_put_format(&self->text, "offspring: %" PRId64 "\nscheduler: run\nrepeats: %.0f\nseed: 1\n", offspring,
                  fmin(100, fmax(3, STEPS_TO_SIMULATE / ((double)offspring * (double)run->step_count))));
    return QL_OK;
}

/* ---- The whole ---- */

static ql_status read_files(source *self) {
    char path[PATH_MAX];
    if (!ql_folder_has(self->folder, QL_JOB_FILE))
        return ql_fail(QL_INVALID, "%s has no " QL_JOB_FILE "; give a run's folder, or a plan's file",
                       self->folder);
    if (!ql_folder_has(self->folder, QL_JOURNAL_FILE))
        return ql_fail(
            QL_INVALID,
            "%s has no " QL_JOURNAL_FILE
            ", which holds the times of a command's, a worker's or an expensive library's evaluations",
            self->folder);
    QL_TRY(ql_folder_path(path, self->folder, QL_JOB_FILE));
    QL_TRY(ql_yaml_load(path, &self->job));
    QL_TRY(ql_folder_path(path, self->folder, QL_RESULT_FILE));
    json_error_t error;
    if (ql_folder_has(self->folder, QL_RESULT_FILE) &&
        !(self->result = json_load_file(path, JSON_ALLOW_NUL, &error)))
        return ql_fail(QL_INVALID, "%s:%d: %s", path, error.line, error.text);
    QL_TRY(read_steps(self));
    QL_TRY(ql_measured_run_read(self->folder, &self->measured));
    return read_hosts(self);
}

static ql_status compose(source *self, ql_yaml **document) {
    QL_TRY(read_files(self));
    QL_TRY(put_search(self));
    put_hosts(self);
    ql_put_format(&self->text,
                  "run: {time: %.6gs, trials: %" PRId64 ", processors: %" PRId64
                  ", finished: %s, hosts_known: %s}\nsteps:\n",
                  fmax(self->measured.seconds, ql_json_member_number(self->result, "seconds")),
                  self->measured.trials, self->hosts.cores, is_finished(self) ? "true" : "false",
                  self->hosts_known ? "true" : "false");
    for (size_t i = 0; i < self->measured.step_count; i++)
        QL_TRY(put_step(self, &self->measured.steps[i]));
    QL_TRY(ql_writer_status(&self->text));
    return ql_yaml_parse("the run's plan", (const char *)self->text.data, self->text.size, document);
}

ql_status ql_plan_from_run(const char *folder, ql_yaml **document) {
    source self = {.folder = folder};
    ql_status status = compose(&self, document);
    ql_writer_free(&self.text);
    ql_measured_run_clear(&self.measured);
    json_decref(self.result);
    ql_yaml_free(self.job);
    return status;
}
