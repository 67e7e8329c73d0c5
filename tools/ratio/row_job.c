/* From the user's job to the job of one row. */
#include "ratio/steps.h"
#include <quadlink/internal/sections.h>

#include <quadlink/internal/wiring.h>

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static bool is(const char *text, const char *other) {
    return strcmp(text, other) == 0;
}

static bool is_overridden(const ql_job *job, const ql_yaml *value) {
    return value && value->source != job->written->source && value->line == 0;
}

static bool is_amount_of_work(const char *rule) {
    return is(rule, "generations") || is(rule, "evaluations");
}

#define FIXED_WORK "every row of a sweep does the same work; set that with --generations"
#define OWN_WIRING "a sweep makes its own topologies; choose them with --nodes and --shape"

static ql_status check_keys(const ql_sweep_request *request, bool *varies_work) {
    for (size_t i = 0; i < request->key_count; i++) {
        const char *key = request->keys[i].key;
        bool is_rule = strncmp(key, "stop.", strlen("stop.")) == 0;
        *varies_work |= is_rule;
        if (is(key, "stop") || (is_rule && !is_amount_of_work(key + strlen("stop."))))
            return ql_fail(QL_INVALID, "--vary %s: " FIXED_WORK, key);
        if (is(key, "nodes") || is(key, "shape") || strncmp(key, "topology", strlen("topology")) == 0)
            return ql_fail(QL_INVALID, "--vary %s: " OWN_WIRING, key);
        for (size_t earlier = 0; earlier < i; earlier++)
            if (is(key, request->keys[earlier].key))
                return ql_fail(QL_INVALID, "--vary %s is given twice; list all its values in one", key);
    }
    return QL_OK;
}

/* The file's rules are for the real run, and give way. One that was set for this sweep is obeyed or refused.
 */
static ql_status fix_work(ql_job *job, bool varied) {
    ql_yaml *stop = ql_yaml_get(job->written, "stop");
    ql_stop_rules rules = QL_NO_STOP_RULES;
    if (stop)
        QL_TRY(ql_settings_read(ql_stop_settings, stop, &rules));
    bool given = varied;
    for (size_t i = stop ? stop->count : 0; i-- > 0;) {
        char rule[32];
        snprintf(rule, sizeof rule, "%s", stop->keys[i]->text);
        if (!is_overridden(job, stop->items[i]) || (is(rule, "solved") && !rules.solved))
            ql_yaml_remove(stop, rule);
        else if (is_amount_of_work(rule))
            given = true;
        else
            return ql_yaml_fail(stop->items[i], FIXED_WORK);
    }
    bool brief = rules.generations >= 0 && rules.generations < QL_SWEEP_GENERATIONS;
    if (!given)
        QL_TRY(ql_yaml_default(job->written, "stop.generations", "%" PRId64,
                               brief ? rules.generations : (int64_t)QL_SWEEP_GENERATIONS));
    return ql_yaml_default(job->written, "stop.solved", "false");
}

/* What stays is the timeout, and the hosts without their numbers of nodes. */
static ql_status unshape(ql_job *job, const ql_job_settings *placement) {
    ql_yaml *given = ql_yaml_get(job->written, "topology");
    if (!given)
        return QL_OK;
    const ql_yaml *wiring[] = {given->kind == QL_YAML_SCALAR ? given : NULL, ql_yaml_get(given, "shape"),
                               ql_yaml_get(given, "links")};
    for (size_t i = 0; i < sizeof wiring / sizeof *wiring; i++)
        if (is_overridden(job, wiring[i]))
            return ql_yaml_fail(wiring[i], OWN_WIRING);
    if (given->kind != QL_YAML_MAP || given->count > 0) {
        ql_topology *topology = NULL;
        QL_TRY(ql_topology_read(given, &topology));
        ql_topology_free(topology);
    }
    if (given->kind != QL_YAML_MAP) {
        ql_yaml_remove(job->written, "topology");
        return QL_OK;
    }
    ql_yaml_remove(given, "shape");
    ql_yaml_remove(given, "links");
    if (placement->hosts || placement->ssh || placement->machine)
        ql_yaml_remove(given, "hosts");
    const ql_yaml *hosts = ql_yaml_get(given, "hosts");
    for (size_t i = 0; hosts && i < hosts->count; i++)
        ql_yaml_remove(hosts->items[i], "nodes");
    return QL_OK;
}

ql_status ql_sweep_generalise(ql_job *job, const ql_sweep_request *request) {
    bool varies_work = false;
    QL_TRY(check_keys(request, &varies_work));
    const ql_yaml *data = ql_yaml_get(ql_yaml_get(job->written, "network"), "data");
    if (data && data->text && is(data->text, "-"))
        return ql_yaml_fail(data,
                            "a sweep reads the table for each run, so it cannot come from standard input; "
                            "save it as a file");
    QL_TRY(fix_work(job, varies_work));
    return unshape(job, &request->placement);
}

static ql_status vary(ql_job *job, const char *key, const char *value) {
    if (is(value, "null") && !ql_job_get(job, key))
        return QL_OK;
    char *origin = NULL;
    if (asprintf(&origin, "--vary %s=%s", key, value) < 0)
        return ql_out_of_memory();
    ql_status status = ql_job_set(job, key, value, origin);
    free(origin);
    return status;
}

ql_status ql_sweep_specialise(ql_job *job, const ql_yaml *shared, const ql_sweep *sweep,
                              const ql_sweep_row *row) {
    ql_yaml *written = ql_yaml_copy(shared);
    if (!written)
        return ql_out_of_memory();
    ql_job_uncheck(job);
    ql_yaml_free(job->written);
    job->written = written;
    for (size_t i = 0; i < sweep->request->key_count; i++) {
        const ql_sweep_key *key = &sweep->request->keys[i];
        QL_TRY(vary(job, key->key, key->values[row ? sweep->curves[row->curve].choices[i] : 0]));
    }
    if (!row)
        return QL_OK;
    ql_yaml *hosts = ql_yaml_get(ql_yaml_get(written, "topology"), "hosts");
    while (hosts && hosts->count > (size_t)row->hosts)
        ql_yaml_free(hosts->items[--hosts->count]);
    return ql_job_set_text(job, "topology.shape", row->topology, "--nodes");
}
