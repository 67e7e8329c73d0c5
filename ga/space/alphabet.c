/* A sequence's letters, and the weights of its sites and exchanges, as a job gives them. */
#include "space/alphabet.h"

#include <float.h>
#include <quadlink/internal/maths.h>
#include <stdlib.h>
#include <strings.h>

size_t ql_character_size(const char *text) {
    size_t size = 1;
    while (((unsigned char)text[size] & 0xC0) == 0x80)
        size++;
    return size;
}

int ql_alphabet_find(const ql_alphabet *alphabet, const char *text) {
    for (unsigned i = 0; i < alphabet->count; i++)
        if (*text == *alphabet->letters[i] &&
            strncmp(text, alphabet->letters[i], ql_character_size(text)) == 0)
            return (int)i;
    return -1;
}

float ql_weight_of(double value) {
    return value > 0 ? (float)ql_clamp(value, FLT_MIN, FLT_MAX) : 0;
}

static bool is_one_character(const char *text) {
    return text && *text && !text[ql_character_size(text)];
}

static ql_status add_letter(ql_alphabet *alphabet, const ql_yaml *node, const char *text) {
    int size = (int)ql_character_size(text);
    if (ql_alphabet_find(alphabet, text) >= 0)
        return ql_yaml_fail(node,
                            "the alphabet has \"%.*s\" twice; write each letter once, as in sequence: ACGT, "
                            "or write amino-acids",
                            size, text);
    if (alphabet->count == QL_MOST_LETTERS)
        return ql_yaml_fail(node, "the alphabet passes the limit of %d letters", QL_MOST_LETTERS);
    memcpy(alphabet->letters[alphabet->count++], text, (size_t)size);
    return QL_OK;
}

static ql_status read_letters(ql_alphabet *alphabet, const ql_yaml *node) {
    const char *text =
        node->text && strcmp(node->text, "amino-acids") == 0 ? "ACDEFGHIKLMNPQRSTVWY" : node->text;
    if (text && !node->quoted &&
        (strcasecmp(text, "dna") == 0 || strcasecmp(text, "rna") == 0 || strcasecmp(text, "protein") == 0))
        return ql_yaml_fail(
            node,
            "\"%s\" names no alphabet; write ACGT, ACGU or amino-acids, or quote it if these are the letters",
            text);
    for (; text && *text; text += ql_character_size(text))
        QL_TRY(add_letter(alphabet, node, text));
    for (size_t i = 0; node->kind == QL_YAML_LIST && i < node->count; i++) {
        if (!is_one_character(node->items[i]->text))
            return ql_yaml_fail(node->items[i],
                                "a letter must be one character; for longer words use choice: with count:");
        QL_TRY(add_letter(alphabet, node->items[i], node->items[i]->text));
    }
    if (alphabet->count == 0)
        return ql_yaml_fail(node,
                            "a sequence needs its alphabet, as in sequence: ACGT or sequence: amino-acids");
    return QL_OK;
}

static ql_status read_weight(const ql_yaml *node, float *weight) {
    double value = 0;
    QL_TRY(ql_yaml_real(node, "a weight", &value));
    if (value < 0)
        return ql_yaml_fail(
            node, "a weight cannot be negative; turn a log-odds score s, such as BLOSUM's, into 2^(s/2)");
    *weight = ql_weight_of(value);
    return QL_OK;
}

static ql_status read_weights(const ql_yaml *list, size_t count, const char *name, const char *each,
                              float *weights) {
    if (list->kind != QL_YAML_LIST || list->count != count)
        return ql_yaml_fail(list, "%s must be a list of %zu weights, one for each %s", name, count, each);
    for (size_t i = 0; i < count; i++)
        QL_TRY(read_weight(list->items[i], &weights[i]));
    return QL_OK;
}

static ql_status read_letter(const ql_alphabet *alphabet, const ql_yaml *key, size_t *letter) {
    int found = is_one_character(key->text) ? ql_alphabet_find(alphabet, key->text) : -1;
    *letter = (size_t)found;
    return found >= 0 ? QL_OK : ql_yaml_fail(key, "\"%s\" is not a letter of the alphabet", key->text);
}

static ql_status read_row(const ql_alphabet *alphabet, const ql_yaml *row, float *weights) {
    if (row->kind != QL_YAML_MAP)
        return read_weights(row, alphabet->count, "a row of exchange",
                            "letter, or a map such as {A: 2, G: 1}", weights);
    memset(weights, 0, alphabet->count * sizeof *weights);
    for (size_t i = 0, letter = 0; i < row->count; i++) {
        QL_TRY(read_letter(alphabet, row->keys[i], &letter));
        QL_TRY(read_weight(row->items[i], &weights[letter]));
    }
    return QL_OK;
}

static ql_status read_exchange(ql_alphabet *alphabet, const ql_yaml *rows) {
    size_t count = alphabet->count;
    if (rows->kind != QL_YAML_MAP && rows->count != count)
        return ql_yaml_fail(
            rows,
            "exchange must be a list of %zu rows in the alphabet's order, or a map from letters to rows",
            count);
    for (size_t i = 0; i < count * count; i++)
        alphabet->exchange[i] = 1;
    for (size_t i = 0; i < rows->count; i++) {
        size_t letter = i;
        if (rows->kind == QL_YAML_MAP)
            QL_TRY(read_letter(alphabet, rows->keys[i], &letter));
        QL_TRY(read_row(alphabet, rows->items[i], alphabet->exchange + letter * count));
    }
    /* How often a letter stays is the mutation rate's to say. */
    for (size_t i = 0; i < count; i++)
        alphabet->exchange[i * count + i] = 0;
    return QL_OK;
}

static ql_status read_sites(ql_alphabet *alphabet, const ql_yaml *sites, size_t longest) {
    QL_TRY(read_weights(sites, longest, "sites", "place in the longest sequence", alphabet->sites));
    for (size_t i = 0; i < longest; i++)
        if (alphabet->sites[i] > 0)
            return QL_OK;
    return ql_yaml_fail(sites, "every weight of sites is 0, so nothing could mutate; raise one");
}

ql_status ql_alphabet_read(ql_parameter *parameter, const ql_yaml *letters, const ql_yaml *sites,
                           const ql_yaml *exchange) {
    ql_alphabet plain = {0};
    QL_TRY(read_letters(&plain, letters));
    size_t site_weights = sites ? sites->count : 0,
           exchange_weights = exchange ? plain.count * plain.count : 0;
    ql_alphabet *alphabet = malloc(sizeof plain + (site_weights + exchange_weights) * sizeof(float));
    if (!alphabet)
        return ql_out_of_memory();
    *alphabet = plain;
    parameter->details = alphabet;
    alphabet->sites = sites ? alphabet->weights : NULL;
    alphabet->exchange = exchange ? alphabet->weights + site_weights : NULL;
    if (sites)
        QL_TRY(read_sites(alphabet, sites, (size_t)parameter->high));
    return exchange ? read_exchange(alphabet, exchange) : QL_OK;
}
