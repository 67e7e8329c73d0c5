/* From the tree to text, laid out as a person would write it. */
#include "yaml/diagnose.h"
#include "yaml/tree.h"

static int write_bytes(void *out, unsigned char *bytes, size_t size) {
    ql_put_raw(out, bytes, size);
    return !((ql_writer *)out)->failed;
}

/* `made` is what the event's initialiser returned. */
static ql_status emit(yaml_emitter_t *emitter, yaml_event_t *event, int made) {
    return made && yaml_emitter_emit(emitter, event) ? QL_OK : ql_out_of_memory();
}

/* Inside brackets, libyaml would put quotes round some text that was written without them. */
static bool suits_brackets(const ql_yaml *list) {
    for (size_t i = 0; i < list->count; i++) {
        const ql_yaml *item = list->items[i];
        if (!item->text || (!item->quoted && (!item->text[0] || strpbrk(item->text, ",:?[]{}"))))
            return false;
    }
    return true;
}

static ql_status emit_scalar(yaml_emitter_t *emitter, const ql_yaml *node) {
    bool quoted = node->quoted || ql_yaml_typography(node->text);
    yaml_event_t event;
    if (!yaml_scalar_event_initialize(&event, NULL, NULL, (const yaml_char_t *)node->text, -1, true, true,
                                      quoted ? YAML_DOUBLE_QUOTED_SCALAR_STYLE : YAML_PLAIN_SCALAR_STYLE))
        return ql_yaml_fail(node, "\"%.200s\" cannot be stored, because it is not UTF-8 text", node->text);
    return emit(emitter, &event, true);
}

static ql_status emit_node(yaml_emitter_t *emitter, const ql_yaml *node) {
    if (node->kind == QL_YAML_SCALAR)
        return emit_scalar(emitter, node);
    bool is_map = node->kind == QL_YAML_MAP;
    yaml_event_t event;
    int made = is_map
                   ? yaml_mapping_start_event_initialize(&event, NULL, NULL, true, YAML_BLOCK_MAPPING_STYLE)
                   : yaml_sequence_start_event_initialize(&event, NULL, NULL, true,
                                                          suits_brackets(node) ? YAML_FLOW_SEQUENCE_STYLE
                                                                               : YAML_BLOCK_SEQUENCE_STYLE);
    QL_TRY(emit(emitter, &event, made));
    for (size_t i = 0; i < node->count; i++) {
        if (is_map)
            QL_TRY(emit_scalar(emitter, node->keys[i]));
        QL_TRY(emit_node(emitter, node->items[i]));
    }
    made = is_map ? yaml_mapping_end_event_initialize(&event) : yaml_sequence_end_event_initialize(&event);
    return emit(emitter, &event, made);
}

static ql_status emit_stream(yaml_emitter_t *emitter, const ql_yaml *root) {
    yaml_event_t event;
    QL_TRY(emit(emitter, &event, yaml_stream_start_event_initialize(&event, YAML_UTF8_ENCODING)));
    QL_TRY(emit(emitter, &event, yaml_document_start_event_initialize(&event, NULL, NULL, NULL, true)));
    QL_TRY(emit_node(emitter, root));
    QL_TRY(emit(emitter, &event, yaml_document_end_event_initialize(&event, true)));
    return emit(emitter, &event, yaml_stream_end_event_initialize(&event));
}

ql_status ql_yaml_emit(const ql_yaml *root, ql_writer *out) {
    yaml_emitter_t emitter;
    if (!yaml_emitter_initialize(&emitter))
        return ql_out_of_memory();
    yaml_emitter_set_output(&emitter, write_bytes, out);
    yaml_emitter_set_unicode(&emitter, true);
    yaml_emitter_set_width(&emitter, -1);
    ql_status status = emit_stream(&emitter, root);
    yaml_emitter_delete(&emitter);
    ql_put_format(out, "%s", "");
    if (status == QL_OK && out->size > QL_YAML_SIZE_LIMIT)
        return ql_yaml_fail(root, "written out with its defaults, this is larger than the limit of 1 MiB");
    return status == QL_OK ? ql_writer_status(out) : status;
}
