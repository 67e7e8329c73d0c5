#include "result/evolved.h"

#include <quadlink/internal/evolved_model.h>
#include <quadlink/internal/folder.h>
#include <quadlink/internal/front.h>

#include <stdio.h>

static ql_status list_file(json_t *document, const char *parameter, const char *file) {
    if (!json_object_get(document, "models") && json_object_set_new(document, "models", json_object()) != 0)
        return ql_out_of_memory();
    return json_object_set_new(json_object_get(document, "models"), parameter, json_string(file)) == 0
               ? QL_OK
               : ql_out_of_memory();
}

static ql_status encode(const ql_space *space, size_t parameter, const void *genome, ql_writer *text) {
    QL_TRY(ql_evolved_model_encode(space, parameter, genome, text));
    ql_put_u8(text, 0);
    return ql_writer_status(text);
}

ql_status ql_result_add_evolved(ql_result *result, const ql_space *space, const void *genome,
                                ql_model_store *store, const void *context) {
    ql_status status = QL_OK;
    for (size_t i = 0, networks = 0; status == QL_OK && i < ql_space_parameter_count(space); i++) {
        networks += ql_space_network_shape(space, i) != NULL;
        if (!ql_space_network_shape(space, i) || !ql_space_is_active(space, i, genome))
            continue;
        const char *name = ql_space_parameter_name(space, i);
        char file[NAME_MAX] = QL_MODEL_FILE;
        if (networks > 1)
            snprintf(file, sizeof file, QL_NAMED_MODEL_FILE, name);
        ql_writer text = {0};
        status = encode(space, i, genome, &text);
        if (status == QL_OK && store && (status = store(file, ql_writer_text(&text), context)) == QL_OK)
            status = list_file(result->document, name, file);
        if (status == QL_OK && networks == 1)
            result->model = (char *)text.data;
        else
            ql_writer_free(&text);
    }
    return status;
}

const void *ql_genome_to_save(const ql_study_facts *facts) {
    const ql_scored *best = facts->finalist_count ? &facts->finalists->mean : &facts->totals->progress.best;
    if (facts->totals->front && ql_front_members(facts->totals->front, &best) == 0)
        return NULL;
    return best->genome && !best->failed ? best->genome->data : NULL;
}
