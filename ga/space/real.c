/* Genes that lie in a range: doubles for users' reals and integers, and floats for networks' weights. */
#include "space/position.h"

#include "operators/operator.h"
#include "space/levels.h"
#include "space/text.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    ql_yaml *range, *step, *encoding, *when;
    int64_t count;
    int scale;
} real_keys;

enum { LINEAR, LOGARITHMIC };
static const char *const scales[] = {"linear", "log", NULL};

static const ql_setting real_settings[] = {
    {"real", QL_SETTING_NODE, offsetof(real_keys, range), .form = "`[LOW, HIGH]`",
     .help = "a double in that range, ends included; equal ends pin it"},
    QL_COUNT_SETTING(offsetof(real_keys, count)),
    QL_WHEN_SETTING(offsetof(real_keys, when)),
    {"step", QL_SETTING_NODE, offsetof(real_keys, step), .form = "a number above 0 that divides the range",
     .help = "allows only `LOW`, `LOW` + `step` and so on, up to `HIGH`"},
    {"scale", QL_SETTING_CHOICE, offsetof(real_keys, scale), .choices = scales, .fallback = "linear",
     .help = "`log` searches every power of ten alike; the range must lie above 0"},
    {"encoding", QL_SETTING_NODE, offsetof(real_keys, encoding), .fallback = "real",
     .form = "`real`, or `gray:2` to `gray:32`",
     .help = "`gray:N` keeps each value as N Gray-coded bits: even levels, ends included"},
    {0}};

static const ql_setting integer_settings[] = {
    {"integer", QL_SETTING_NODE, offsetof(real_keys, range), .form = "`[LOW, HIGH]`, within ±10¹⁵",
     .help = "a whole number in that range, ends included"},
    QL_COUNT_SETTING(offsetof(real_keys, count)),
    QL_WHEN_SETTING(offsetof(real_keys, when)),
    {"step", QL_SETTING_NODE, offsetof(real_keys, step), .form = "a number above 0 that divides the range",
     .help = "allows only `LOW`, `LOW` + `step` and so on, up to `HIGH`"},
    {"scale", QL_SETTING_CHOICE, offsetof(real_keys, scale), .choices = scales, .fallback = "linear",
     .help = "`log` searches every power of ten alike; the range must lie above 0"},
    {0},
};

static ql_status read_end(const ql_parameter *parameter, const ql_yaml *node, double *end) {
    /* Up to here a double holds every integer and its halves. */
    const int64_t most = 1000000000000000;
    if (!parameter->whole)
        return ql_yaml_real(node, parameter->name, end);
    int64_t value = 0;
    QL_TRY(ql_yaml_integer(node, parameter->name, -most, most, &value));
    *end = (double)value;
    return QL_OK;
}

static ql_status read_range(ql_parameter *parameter, const real_keys *given) {
    const char *name = parameter->name;
    const ql_yaml *range = given->range;
    parameter->logarithmic = given->scale == LOGARITHMIC;
    if (range->kind != QL_YAML_LIST || range->count != 2)
        return ql_yaml_fail(range, "the range of \"%s\" must be two numbers, as in %s", name,
                            parameter->whole ? "integer: [2, 12]" : "real: [0.5, 3]");
    QL_TRY(read_end(parameter, range->items[0], &parameter->low));
    QL_TRY(read_end(parameter, range->items[1], &parameter->high));
    if (parameter->low > parameter->high)
        return ql_yaml_fail(range, "the range of \"%s\" runs backwards; write [%s, %s]", name,
                            range->items[1]->text, range->items[0]->text);
    if (parameter->logarithmic && parameter->low <= 0)
        return ql_yaml_fail(range, "\"%s\" has scale: log, so its range must lie above 0", name);
    if (given->step)
        QL_TRY(ql_steps_read(parameter, given->step));
    ql_positions_place(parameter);
    if (!isfinite(ql_real_width(parameter)))
        return ql_yaml_fail(range, "the range of \"%s\" is wider than a double can hold; narrow it", name);
    return QL_OK;
}

ql_status ql_encoding_read(const ql_yaml *node, unsigned *gray_bits) {
    static const char prefix[] = "gray:";
    *gray_bits = 0;
    if (!node || (node->text && strcmp(node->text, "real") == 0))
        return QL_OK;
    if (node->text && strncmp(node->text, prefix, strlen(prefix)) == 0) {
        char *rest;
        long bits = strtol(node->text + strlen(prefix), &rest, 10);
        if (!*rest && bits >= 2 && bits <= 32) {
            *gray_bits = (unsigned)bits;
            return QL_OK;
        }
    }
    return ql_yaml_fail(node,
                        "encoding must be real, or gray:N with N from 2 to 32 and no space, as in gray:12");
}

static ql_status read_real(ql_parameter *parameter, ql_yaml *map) {
    real_keys given = {0};
    unsigned gray_bits;
    QL_TRY(ql_settings_read(real_settings, map, &given));
    QL_TRY(ql_encoding_read(given.encoding, &gray_bits));
    if (gray_bits && given.step)
        return ql_yaml_fail(given.step,
                            "\"%s\" is Gray-coded, which has levels of its own; remove step or encoding",
                            parameter->name);
    ql_doubles_shape(parameter, given.count);
    if (gray_bits) {
        parameter->kind = &ql_gray_genes;
        parameter->gene_sites = gray_bits;
        parameter->site_bits = 1;
    }
    return read_range(parameter, &given);
}

static ql_status read_integer(ql_parameter *parameter, ql_yaml *map) {
    real_keys given = {0};
    QL_TRY(ql_settings_read(integer_settings, map, &given));
    parameter->whole = true;
    ql_doubles_shape(parameter, given.count);
    return read_range(parameter, &given);
}

static const ql_operator *const mutations[] = {&ql_mutation_log_uniform, &ql_mutation_gaussian,
                                               &ql_mutation_polynomial, &ql_mutation_reset_real, NULL};

const ql_gene_kind ql_real_genes = {
    .keys = real_settings,
    .example = "{real: [LOW, HIGH]}",
    .noun = "reals",
    .reals = true,
    .has_positions = true,
    .read = read_real,
    .draw = ql_positions_draw,
    .step = ql_doubles_step,
    .settle = ql_positions_settle,
    .holds = ql_doubles_hold,
    .number = ql_double_gene,
    .put = ql_put_numbers,
    .parse = ql_parse_doubles,
    .crossovers = ql_position_crossovers,
    .mutations = mutations,
};

const ql_gene_kind ql_integer_genes = {
    .keys = integer_settings,
    .example = "{integer: [LOW, HIGH]}",
    .noun = "integers",
    .read = read_integer,
    .number = ql_double_gene,
    .put = ql_put_numbers,
    QL_WHOLE_POSITIONS,
};

static void store_float(const ql_parameter *parameter, void *genes, size_t gene, double value) {
    (void)parameter;
    ((float *)genes)[gene] = (float)value;
}

static ql_status parse_floats(const ql_parameter *parameter, const ql_written_value *value, void *genes) {
    return ql_parse_numbers(parameter, value, genes, store_float);
}

const ql_gene_kind ql_float_genes = {
    .noun = "reals",
    .reals = true,
    .has_positions = true,
    .unpadded = true,
    .draw = ql_positions_draw,
    .number = ql_real_get,
    .put = ql_put_numbers,
    .parse = parse_floats,
    .crossovers =
        (const ql_operator *const[]){&ql_crossover_midpoint, &ql_crossover_uniform, &ql_crossover_one_point,
                                     &ql_crossover_two_point, &ql_crossover_blend, &ql_crossover_sbx,
                                     &ql_crossover_none, NULL},
    .mutations = mutations,
};
