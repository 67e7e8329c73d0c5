/* One of a list of texts. A gene is its place in the list, as a double. The details are the texts. */
#include "operators/operator.h"
#include "space/text.h"

#include <stdlib.h>
#include <strings.h>

typedef struct {
    ql_yaml *choices, *when;
    int64_t count;
} choice_keys;

static const ql_setting choice_settings[] = {
    {"choice", QL_SETTING_NODE, offsetof(choice_keys, choices), .form = "a list of texts",
     .help = "one of these, which must differ and have no order"},
    QL_COUNT_SETTING(offsetof(choice_keys, count)),
    QL_WHEN_SETTING(offsetof(choice_keys, when)),
    {0},
};

static int by_text(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* A repeat would be the same candidate under two genomes. */
static ql_status refuse_repeats(const ql_parameter *parameter, const char **texts) {
    const ql_yaml *list = parameter->choices;
    qsort(texts, list->count, sizeof *texts, by_text);
    for (size_t i = 1; i < list->count; i++)
        if (strcmp(texts[i - 1], texts[i]) == 0)
            return ql_yaml_fail(list, "\"%s\" has the choice \"%s\" twice; keep one", parameter->name,
                                texts[i]);
    return QL_OK;
}

/* The list ends with NULL, and the caller frees it. NULL when out of memory. */
static const char **list_texts(const ql_yaml *list) {
    const char **texts = calloc(list->count + 1, sizeof *texts);
    for (size_t i = 0; texts && i < list->count; i++)
        texts[i] = list->items[i]->text;
    return texts;
}

static bool is_bare_boolean(const ql_yaml *item) {
    return item->text && !item->quoted &&
           (strcasecmp(item->text, "true") == 0 || strcasecmp(item->text, "false") == 0);
}

void ql_parameters_upgrade(ql_yaml *parameters) {
    for (size_t i = 0; parameters && i < parameters->count; i++) {
        const ql_yaml *list = ql_yaml_get(parameters->items[i], "choice");
        for (size_t item = 0; list && item < list->count; item++)
            list->items[item]->quoted |= is_bare_boolean(list->items[item]);
    }
}

/* A program would get the text "false", which most languages take for true. */
static ql_status refuse_booleans(const ql_parameter *parameter) {
    for (size_t i = 0; i < parameter->choices->count; i++) {
        const ql_yaml *item = parameter->choices->items[i];
        if (is_bare_boolean(item))
            return ql_yaml_fail(
                item,
                "a choice is text, so \"%s\" would arrive as the text \"%s\" and not as a boolean; "
                "write {boolean: true} for a switch, or put quotes around '%s' to get the text",
                parameter->name, item->text, item->text);
    }
    return QL_OK;
}

static ql_status read_choice(ql_parameter *parameter, ql_yaml *map) {
    choice_keys given = {0};
    QL_TRY(ql_settings_read(choice_settings, map, &given));
    const ql_yaml *list = parameter->choices = given.choices;
    if (list->kind != QL_YAML_LIST || list->count == 0)
        return ql_yaml_fail(list, "the choices of \"%s\" must be a list, as in choice: [cg, gmres]",
                            parameter->name);
    for (size_t i = 0; i < list->count; i++)
        if (!list->items[i]->text || (!*list->items[i]->text && !list->items[i]->quoted))
            return ql_yaml_fail(list->items[i],
                                "each choice of \"%s\" must be a text; put quotes around this one",
                                parameter->name);
    QL_TRY(refuse_booleans(parameter));
    ql_doubles_shape(parameter, given.count);
    parameter->whole = true;
    parameter->high = (double)(list->count - 1);
    parameter->details = (void *)list_texts(list);
    const char **texts = parameter->details ? list_texts(list) : NULL;
    ql_status status = texts ? refuse_repeats(parameter, texts) : ql_out_of_memory();
    free(texts);
    return status;
}

static void draw(const ql_parameter *parameter, ql_random *random, void *genes) {
    for (size_t gene = 0; gene < parameter->count; gene++)
        ((double *)genes)[gene] = ql_random_below(random, (uint32_t)parameter->choices->count);
}

static void put(const ql_parameter *parameter, const void *genes, bool json, ql_writer *out) {
    for (size_t gene = 0; gene < parameter->count; gene++) {
        const char *text = parameter->choices->items[(size_t)((const double *)genes)[gene]]->text;
        ql_put_gap(out, gene, json);
        ql_put_raw(out, "\"", json);
        ql_put_escaped(out, text, strlen(text), json);
        ql_put_raw(out, "\"", json);
    }
}

/* ---- Reading a value ---- */

static ql_status refuse_word(const ql_parameter *parameter, const char *word) {
    ql_writer advice = {0};
    ql_put_suggestion(&advice, word, (const char *const *)parameter->details, parameter->choices->count);
    ql_status status = advice.failed ? ql_out_of_memory()
                                     : ql_fail(QL_INVALID, "\"%.60s\" is not one of the choices; %.300s",
                                               word, ql_writer_text(&advice));
    ql_writer_free(&advice);
    return status;
}

/* A spreadsheet saves true as TRUE and 0.50 as 0.5, and the table's reader drops the spaces around a cell and
 * the apostrophe before a formula. */
static bool resembles(const ql_cell *cell, const char *choice) {
    double given = 0, wanted = 0;
    if (cell->number(cell->text, cell->notation, &given) && cell->number(choice, NULL, &wanted))
        return given == wanted;
    size_t size = strlen(cell->text);
    choice += strspn(choice, *cell->text == '\'' ? " \t" : " \t'");
    return strncasecmp(choice, cell->text, size) == 0 && !choice[size + strspn(choice + size, " \t")];
}

static ql_status parse_one(const ql_parameter *parameter, const ql_cell *cell, double *gene) {
    const ql_yaml *list = parameter->choices;
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i]->text, cell->text) == 0) {
            *gene = (double)i;
            return QL_OK;
        }
    size_t alike = 0;
    for (size_t i = 0; i < list->count; i++)
        if (resembles(cell, list->items[i]->text)) {
            *gene = (double)i;
            alike++;
        }
    return alike == 1 ? QL_OK : refuse_word(parameter, cell->text);
}

/* A choice may hold spaces itself, so the longest that ends at a space is taken. NULL if there is none. */
static const char *take_longest(const ql_yaml *list, const char *text, double *gene) {
    const char *end = NULL;
    for (size_t i = 0; i < list->count; i++) {
        size_t size = strlen(list->items[i]->text);
        if (strncmp(text, list->items[i]->text, size) == 0 && (!text[size] || text[size] == ' ') &&
            (!end || text + size > end)) {
            end = text + size;
            *gene = (double)i;
        }
    }
    return end;
}

static ql_status parse_items(const ql_parameter *parameter, const ql_written_value *value, double *genes) {
    ql_cell item = value->cell;
    for (size_t gene = 0; gene < parameter->count; gene++) {
        item.text = value->node->items[gene]->text;
        ql_status status = parse_one(parameter, &item, &genes[gene]);
        if (status != QL_OK)
            return ql_fail(status, "value %zu of the list: %s", gene + 1, ql_error_text());
    }
    return QL_OK;
}

static ql_status parse(const ql_parameter *parameter, const ql_written_value *value, void *genes) {
    if (value->node && parameter->listed)
        return parse_items(parameter, value, genes);
    if (parameter->count == 1)
        return parse_one(parameter, &value->cell, genes);
    const char *text = value->cell.text;
    size_t gene = 0;
    while (gene < parameter->count) {
        const char *end = take_longest(parameter->choices, text, (double *)genes + gene);
        if (end)
            gene++;
        else if (!*text)
            break;
        else if (*text != ' ')
            return refuse_word(parameter, text);
        text = end ? end + (*end == ' ') : text + 1;
    }
    if (gene < parameter->count || *text)
        return ql_fail(QL_INVALID, "the cell must hold %zu choices separated by spaces, but has %s",
                       parameter->count, *text ? "more" : "fewer");
    return QL_OK;
}

const ql_gene_kind ql_choice_genes = {
    .keys = choice_settings,
    .example = "{choice: [A, B]}",
    .noun = "choices",
    .read = read_choice,
    .draw = draw,
    .step = ql_doubles_step,
    .holds = ql_doubles_hold,
    .number = ql_double_gene,
    .put = put,
    .parse = parse,
    .crossovers = (const ql_operator *const[]){&ql_crossover_uniform, &ql_crossover_one_point,
                                               &ql_crossover_two_point, &ql_crossover_none, NULL},
    .mutations = (const ql_operator *const[]){&ql_mutation_reset_choice, NULL},
};
