/* A run that has not ended is described by what its root has posted, and one that has by result.json. */
#include <quadlink/internal/run_status.h>

#include "run/stored_result.h"

#include <quadlink/internal/causes.h>
#include <quadlink/internal/folder.h>

#include <stdlib.h>

static ql_status set(json_t *object, const char *name, json_t *value) {
    return json_object_set_new(object, name, value) == 0 ? QL_OK : ql_out_of_memory();
}

/* ---- A run that has ended ---- */

static ql_status count_node(json_t *hosts, const json_t *node) {
    json_int_t id = json_integer_value(json_object_get(node, "host"));
    char name[32];
    snprintf(name, sizeof name, "host %" JSON_INTEGER_FORMAT, id);
    const char *state = json_object_get(node, "lost_s")   ? "lost"
                        : json_object_get(node, "left_s") ? "left"
                                                          : "ended";
    if (!json_object_get(hosts, name))
        QL_TRY(
            set(hosts, name, json_pack("{sI ss ss si}", "id", id, "name", name, "state", state, "nodes", 0)));
    json_t *nodes = json_object_get(json_object_get(hosts, name), "nodes");
    json_integer_set(nodes, json_integer_value(nodes) + 1);
    return QL_OK;
}

static json_t *hosts_of(const json_t *result) {
    const json_t *nodes =
        json_is_true(json_object_get(result, "simulated")) ? NULL : json_object_get(result, "nodes");
    json_t *by_name = json_object(), *hosts = json_array(), *host;
    int failed = 0;
    for (size_t i = 0; !failed && i < json_array_size(nodes); i++)
        if (!json_object_get(json_array_get(nodes, i), "merged_hosts"))
            failed = count_node(by_name, json_array_get(nodes, i)) != QL_OK;
    const char *name;
    json_object_foreach(by_name, name, host) {
        failed |= json_array_append(hosts, host);
    }
    json_decref(by_name);
    return ql_json_checked(hosts, failed);
}

static ql_status copy_result(const char *folder, const json_t *result, json_t *status) {
    static const char *const names[] = {"status",      "stopped_by",  "error",    "seconds",
                                        "generations", "evaluations", "failures", "pruned",
                                        "hosts_lost",  "machine",     "best",     "front"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (json_object_get(result, names[i]))
            QL_TRY(set(status, names[i], json_incref(json_object_get(result, names[i]))));
    if (!ql_run_status_has_ended(result) || !json_is_number(json_object_get(result, "evaluations")))
        return ql_stored_result_refuse(folder, "it lacks its status or its evaluations");
    return set(status, "hosts", hosts_of(result));
}

static ql_status describe_ended(const char *folder, json_t *status) {
    json_t *result;
    ql_status outcome = ql_stored_result_read(folder, &result);
    if (outcome == QL_OK)
        outcome = copy_result(folder, result, status);
    json_decref(result);
    return outcome;
}

/* ---- One that has not ---- */

/* A power cut may leave the posted text empty or cut short, which is as if there were none. */
static ql_status describe_unended(const ql_root_sighting *root, const ql_writer *posted, json_t *status) {
    json_t *document = json_loadb(ql_writer_text(posted), posted->size, 0, NULL);
    int failed = json_is_object(document) && json_object_update(status, document) != 0;
    json_decref(document);
    if (failed)
        return ql_out_of_memory();
    if (root->state != QL_ROOT_NONE)
        QL_TRY(set(status, "root",
                   json_pack("{so si}", "machine", ql_json_text(root->machine), "pid", root->pid)));
    if (root->state == QL_ROOT_ALIVE)
        return QL_OK;
    json_object_del(status, "seconds_left");
    json_object_del(status, "waiting");
    return set(status, "status", json_string(root->state == QL_ROOT_SILENT ? "silent" : "killed"));
}

/* ---- Either ---- */

/* A cause may quote bytes that JSON cannot hold, or have been cut inside a character. */
static json_t *cause_of(const ql_cause *cause) {
    return json_pack("{sI sI so}", "count", (json_int_t)cause->count, "first_id", (json_int_t)cause->first_id,
                     "cause", ql_json_lossy_text(cause->text));
}

static ql_status list_causes(const char *folder, ql_causes *causes, json_t *list) {
    if (ql_folder_has(folder, QL_JOURNAL_FILE))
        QL_TRY(ql_journal_walk(folder, ql_causes_add_event, causes, &(bool){false}));
    else
        ql_causes_add_logs(causes, folder);
    ql_causes_sort(causes);
    for (size_t i = 0; i < causes->count; i++)
        if (json_array_append_new(list, cause_of(&causes->items[i])) != 0)
            return ql_out_of_memory();
    return QL_OK;
}

static ql_status add_causes(const char *folder, const json_t *earlier, json_t *status) {
    double failures = ql_json_member_number(status, "failures");
    if (failures == 0)
        return QL_OK;
    if (failures == ql_json_member_number(earlier, "failures"))
        return set(status, "causes", json_incref(json_object_get(earlier, "causes")));
    ql_causes *causes = calloc(1, sizeof *causes);
    ql_status outcome =
        causes ? list_causes(folder, causes, json_object_get(status, "causes")) : ql_out_of_memory();
    free(causes);
    return outcome;
}

ql_status ql_run_status_read(const char *folder, const json_t *earlier, json_t **status) {
    *status = json_pack("{ss sn sn sn s[] s[] s[]}", "status", "starting", "evaluations", "failures", "best",
                        "causes", "hosts", "running");
    if (!*status)
        return ql_out_of_memory();
    if (!*folder || !ql_folder_has(folder, QL_OWNER_FOLDER))
        QL_TRY(ql_refuse_unless_run(folder));
    ql_root_sighting root;
    ql_writer posted = {0};
    ql_status outcome = ql_root_look(folder, &root, &posted);
    /* A resume has the folder for a while before it removes the earlier result. */
    if (outcome == QL_OK)
        outcome = root.state != QL_ROOT_ALIVE && ql_folder_has(folder, QL_RESULT_FILE)
                      ? describe_ended(folder, *status)
                      : describe_unended(&root, &posted, *status);
    ql_writer_free(&posted);
    QL_TRY(outcome);
    QL_TRY(set(*status, "causes", json_array()));
    return add_causes(folder, earlier, *status);
}

bool ql_run_status_has_ended(const json_t *status) {
    const char *word = ql_json_member_text(status, "status");
    return strcmp(word, "finished") == 0 || strcmp(word, "interrupted") == 0 || strcmp(word, "failed") == 0;
}
