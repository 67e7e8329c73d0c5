/* A string of letters from an alphabet. */
#include "operators/operator.h"
#include "space/notes.h"
#include "space/text.h"

#include <float.h>

typedef struct {
    ql_yaml *letters, *length, *sites, *exchange, *when;
    double indels;
} sequence_keys;

static const ql_setting sequence_settings[] = {
    {"sequence", QL_SETTING_NODE, offsetof(sequence_keys, letters),
     .form = "`amino-acids`, or up to 256 letters",
     .help = "a [string](parameters.md#sequences) over that alphabet"},
    {"length", QL_SETTING_NODE, offsetof(sequence_keys, length),
     .form = "a whole number from 1, or `[SHORTEST, LONGEST]`", .usual = "required",
     .help = "the letters in the string"},
    {"sites", QL_SETTING_NODE, offsetof(sequence_keys, sites), .form = "a list of weights", .usual = "equal",
     .help = "for each place in the longest string, how often a mutation falls there"},
    {"exchange", QL_SETTING_NODE, offsetof(sequence_keys, exchange), .form = "a list or a map of rows",
     .usual = "equal", .help = "for each letter, a row with the weight of each that may replace it"},
    {"indels", QL_SETTING_REAL, offsetof(sequence_keys, indels), 0, 1, .usual = "0.3",
     .help = "where the length varies, the share of mutations that insert or delete a letter"},
    QL_WHEN_SETTING(offsetof(sequence_keys, when)),
    {0}};

static ql_status read_length(ql_parameter *parameter, const ql_yaml *map) {
    const ql_yaml *length = ql_yaml_get(map, "length");
    bool range = length && length->kind == QL_YAML_LIST;
    if (!length || (range && length->count != 2))
        return ql_yaml_fail(length ? length : map,
                            "\"%s\" needs a length, as in length: 12 or length: [8, 20]", parameter->name);
    int64_t shortest = 0, longest = 0;
    QL_TRY(ql_yaml_integer(range ? length->items[0] : length, "length", 1, QL_MOST_GENES - 1, &shortest));
    QL_TRY(ql_yaml_integer(range ? length->items[1] : length, "length", 1, QL_MOST_GENES - 1, &longest));
    if (shortest > longest)
        return ql_yaml_fail(length, "the length of \"%s\" runs backwards; write [%s, %s]", parameter->name,
                            length->items[1]->text, length->items[0]->text);
    parameter->low = (double)shortest;
    parameter->high = (double)longest;
    parameter->count = 1 + (size_t)longest;
    return QL_OK;
}

static ql_status read_sequence(ql_parameter *parameter, ql_yaml *map) {
    sequence_keys given = {0};
    QL_TRY(ql_settings_read(sequence_settings, map, &given));
    QL_TRY(read_length(parameter, map));
    if (parameter->low < parameter->high) {
        QL_TRY(ql_yaml_default(map, "indels", "0.3"));
        QL_TRY(ql_yaml_real(ql_yaml_get(map, "indels"), "indels", &given.indels));
    } else if (given.indels > 0) {
        return ql_yaml_fail(ql_yaml_get(map, "indels"),
                            "\"%s\" has one length, so no letter can be inserted or deleted; remove indels, "
                            "or give the length a range",
                            parameter->name);
    }
    parameter->header_genes = parameter->gene_sites = 1;
    parameter->site_bits = 8;
    parameter->whole = true;
    QL_TRY(ql_alphabet_read(parameter, given.letters, given.sites, given.exchange));
    ql_alphabet_of(parameter)->indels = given.indels;
    return QL_OK;
}

static void draw(const ql_parameter *parameter, ql_random *random, void *genes) {
    ql_sequence *sequence = memset(genes, 0, parameter->size);
    uint32_t shortest = (uint32_t)parameter->low;
    sequence->length = shortest + ql_random_below(random, (uint32_t)parameter->high - shortest + 1);
    for (size_t i = 0; i < sequence->length; i++)
        sequence->letters[i] = (uint8_t)ql_random_below(random, ql_alphabet_of(parameter)->count);
}

static bool step(const ql_parameter *parameter, void *genes) {
    ql_sequence *sequence = genes;
    for (uint8_t *letter = sequence->letters; letter < sequence->letters + sequence->length; letter++) {
        *letter = (uint8_t)((*letter + 1U) % ql_alphabet_of(parameter)->count);
        if (*letter != 0)
            return false;
    }
    bool longest = sequence->length == (uint32_t)parameter->high;
    sequence->length = longest ? (uint32_t)parameter->low : sequence->length + 1;
    return longest;
}

static void settle(const ql_parameter *parameter, void *genes) {
    ((ql_sequence *)genes)->length = (uint32_t)parameter->low;
}

static bool holds(const ql_parameter *parameter, const void *genes) {
    const ql_sequence *sequence = genes;
    const float *notes = ql_notes_of(parameter, sequence);
    for (size_t i = 0; i < parameter->sites; i++)
        if (sequence->letters[i] >= (i < sequence->length ? ql_alphabet_of(parameter)->count : 1) ||
            !(notes[i] >= 0 && notes[i] <= FLT_MAX))
            return false;
    return sequence->length >= parameter->low && sequence->length <= parameter->high;
}

static double number(const ql_parameter *parameter, const void *genes, size_t gene) {
    (void)parameter;
    const ql_sequence *sequence = genes;
    return gene == 0 ? sequence->length : sequence->letters[gene - 1];
}

static void put(const ql_parameter *parameter, const void *genes, bool json, ql_writer *out) {
    const ql_sequence *sequence = genes;
    ql_put_raw(out, "\"", json);
    for (size_t i = 0; i < sequence->length; i++) {
        const char *letter = ql_alphabet_of(parameter)->letters[sequence->letters[i]];
        ql_put_escaped(out, letter, strlen(letter), json);
    }
    ql_put_raw(out, "\"", json);
}

/* Sequences are written in either case, which matters only to an alphabet that has both. */
static int find_in_any_case(const ql_alphabet *alphabet, const char *text) {
    int letter = ql_alphabet_find(alphabet, text);
    bool has_case = (*text | 0x20) >= 'a' && (*text | 0x20) <= 'z';
    return letter < 0 && has_case ? ql_alphabet_find(alphabet, (char[]){(char)(*text ^ 0x20), 0}) : letter;
}

static ql_status parse(const ql_parameter *parameter, const ql_written_value *value, void *genes) {
    ql_sequence *sequence = genes;
    for (const char *text = value->cell.text; *text; text += ql_character_size(text), sequence->length++) {
        int letter = find_in_any_case(ql_alphabet_of(parameter), text);
        if (letter < 0)
            return ql_fail(QL_INVALID, "letter %u, \"%.*s\", is not in the alphabet", sequence->length + 1,
                           (int)ql_character_size(text), text);
        if (sequence->length < parameter->sites)
            sequence->letters[sequence->length] = (uint8_t)letter;
    }
    if (sequence->length < parameter->low || sequence->length > parameter->high)
        return ql_fail(QL_INVALID, "its length, %u, is outside the range [%.0f, %.0f]%s", sequence->length,
                       parameter->low, parameter->high, ql_range_advice(value));
    return QL_OK;
}

const ql_gene_kind ql_sequence_genes = {
    .keys = sequence_settings,
    .example = "{sequence: LETTERS, length: N}",
    .noun = "sequences",
    .has_site_notes = true,
    .read = read_sequence,
    .draw = draw,
    .step = step,
    .settle = settle,
    .holds = holds,
    .number = number,
    .put = put,
    .parse = parse,
    .crossovers = (const ql_operator *const[]){&ql_crossover_uniform_letters, &ql_crossover_one_point_letters,
                                               &ql_crossover_two_point_letters, &ql_crossover_none, NULL},
    .mutations = (const ql_operator *const[]){&ql_mutation_edit, NULL},
};
