/* True or false. A gene is 1 or 0, as a double. */
#include "space/position.h"
#include "space/text.h"

typedef struct {
    bool boolean;
    int64_t count;
    ql_yaml *when;
} boolean_keys;

static const ql_setting boolean_settings[] = {
    {"boolean", QL_SETTING_FLAG, offsetof(boolean_keys, boolean), .form = "`true`",
     .help = "a switch, which is true or false"},
    QL_COUNT_SETTING(offsetof(boolean_keys, count)),
    QL_WHEN_SETTING(offsetof(boolean_keys, when)),
    {0},
};

static ql_status read_boolean(ql_parameter *parameter, ql_yaml *map) {
    boolean_keys given = {0};
    if (ql_yaml_get(map, "boolean")->kind != QL_YAML_LIST)
        QL_TRY(ql_settings_read(boolean_settings, map, &given));
    if (!given.boolean)
        return ql_yaml_fail(
            ql_yaml_get(map, "boolean"),
            "write boolean: true, which names the type of \"%s\"; the search tries both values",
            parameter->name);
    ql_doubles_shape(parameter, given.count);
    parameter->whole = true;
    parameter->high = 1;
    ql_positions_place(parameter);
    return QL_OK;
}

static void put(const ql_parameter *parameter, const void *genes, bool json, ql_writer *out) {
    for (size_t gene = 0; gene < parameter->count; gene++) {
        const char *text = ((const double *)genes)[gene] != 0 ? "true" : "false";
        ql_put_gap(out, gene, json);
        ql_put_raw(out, text, strlen(text));
    }
}

static ql_status parse_gene(const ql_parameter *parameter, const ql_written_value *value, const char *word,
                            const ql_yaml *node, double *gene) {
    (void)parameter, (void)node;
    if (value->cell.number(word, value->cell.notation, gene) && (*gene == 0 || *gene == 1))
        return QL_OK;
    bool flag = false;
    if (ql_yaml_flag(&(ql_yaml){.text = (char *)word}, "it", &flag) != QL_OK)
        return ql_fail(QL_INVALID, "\"%.40s\" is not true or false", word);
    *gene = flag;
    return QL_OK;
}

const ql_gene_kind ql_boolean_genes = {
    .keys = boolean_settings,
    .example = "{boolean: true}",
    .noun = "booleans",
    .read = read_boolean,
    .number = ql_double_gene,
    .put = put,
    .parse_gene = parse_gene,
    QL_WHOLE_POSITIONS,
};
