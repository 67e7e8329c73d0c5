/* What the operators promise, on random spaces under random settings. */
#include "support/property.h"
#include "trial.h"

#include "operators/operator.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_PARAMETERS = 4, MOST_COUNT = 140, MOST_GENES = MOST_PARAMETERS * (MOST_COUNT + 1), POOL = 4 };
typedef enum { REAL, INTEGER, GRAY, CHOICE, BITS, PERMUTATION, SEQUENCE, TYPES } type;

/* Ranges may be pinned, a few doubles wide, or far from 0, where rounding is the likeliest to leave them. */
static void put_real_range(dice *rolls, bool positive, ql_writer *out) {
    double low = ldexp(0.5 + roll_share(rolls), roll_one_in(rolls, 4) ? roll_between(rolls, -300, 300) : 0);
    double width = ldexp(low, roll_between(rolls, -52, 20));
    low = positive || roll_one_in(rolls, 2) ? low : -low;
    ql_put_format(out, "real: [%.17g, %.17g]", low, roll_one_in(rolls, 12) ? low : low + width);
}

static void put_parameter(dice *rolls, type kind, ql_writer *out) {
    int count = roll_size(rolls, 1, MOST_COUNT);
    bool logarithmic = kind <= INTEGER && roll_one_in(rolls, 3);
    if (kind == REAL || kind == GRAY) {
        put_real_range(rolls, logarithmic, out);
    } else if (kind == INTEGER) {
        double low = roll_one_in(rolls, 4) ? 9e14 : roll_size(rolls, 1, 1000);
        low = logarithmic || roll_one_in(rolls, 2) ? low : -low;
        ql_put_format(out, "integer: [%.0f, %.0f]", low, low + roll_size(rolls, 0, 1 << 20));
    } else if (kind == CHOICE) {
        ql_put_format(out, "choice: [c0");
        for (int i = roll_size(rolls, 0, 300); i > 0; i--)
            ql_put_format(out, ", c%d", i);
        ql_put_format(out, "]");
    } else if (kind == SEQUENCE) {
        ql_put_format(out, "sequence: %.*s, ", roll_between(rolls, 1, 8), "ABCDEFGH");
        ql_put_format(out, "length: [%d, %d]", roll_between(rolls, 1, count), count);
    } else {
        ql_put_format(out, kind == BITS ? "bits: %d" : "permutation: %d", count);
    }
    if (kind <= CHOICE)
        ql_put_format(out, ", count: %d%s", count, logarithmic ? ", scale: log" : "");
    if (kind == GRAY)
        ql_put_format(out, ", encoding: gray:%d", roll_between(rolls, 2, 32));
}

/* Parameters of one type, so that any of its operators suits them all. */
static ql_writer roll_parameters(dice *rolls, type kind) {
    ql_writer text = {0};
    for (int i = roll_between(rolls, 1, MOST_PARAMETERS); i > 0; i--) {
        ql_put_format(&text, "p%d: {", i);
        put_parameter(rolls, kind == TYPES ? (type)roll_between(rolls, 0, TYPES - 1) : kind, &text);
        ql_put_format(&text, "}, ");
    }
    return text;
}

static const char *roll_operator(dice *rolls, const ql_operator *const *offered) {
    int count = 0;
    while (offered[count])
        count++;
    return offered[roll_between(rolls, 0, count - 1)]->name;
}

static void start(trial *run, const ql_writer *parameters, const char *search, dice *rolls) {
    if (trial_start(run, (char *)parameters->data, "builtin: sphere", search, roll_between(rolls, 0, 1000)))
        fail_msg("%s, for %s with %s", ql_error_text(), parameters->data, search);
}

static bool plain_number(const char *word, const void *notation, double *value) {
    (void)notation;
    char *end;
    *value = strtod(word, &end);
    return end > word && !*end;
}

/* Parsing refuses a value out of range, a broken permutation and a wrong length. Genes are compared, and not
 * bytes, since the Gray levels of a very narrow range share their doubles. */
static void assert_valid(const ql_space *space, const ql_blob *genome) {
    void *parsed = calloc(1, genome->size);
    for (size_t i = 0; i < space->parameter_count; i++) {
        ql_writer text = {0};
        ql_space_put_text(space, i, genome->data, &text);
        ql_put_u8(&text, 0);
        assert_ok(ql_space_parse(space, i, &(ql_cell){(char *)text.data, plain_number, NULL}, parsed));
        ql_writer_free(&text);
    }
    double ours[MOST_GENES], theirs[MOST_GENES];
    assert_memory_equal(ql_space_genes(space, parsed, ours), ql_space_genes(space, genome->data, theirs),
                        space->gene_count * sizeof(double));
    free(parsed);
}

/* Makes it over two kinds of dirt, so that a byte that is left unwritten shows. */
static ql_blob *make_twice(const trial *run, const ql_recipe *recipe) {
    ql_blob *made[2];
    for (int i = 0; i < 2; i++) {
        made[i] = ql_blob_new(run->problem->genome_size);
        memset(made[i]->data, i ? 0xFF : 0, made[i]->size);
        ql_method_make(run->method, recipe, made[i]->data);
    }
    assert_memory_equal(made[0]->data, made[1]->data, made[0]->size);
    ql_blob_release(made[1]);
    return made[0];
}

static void breed_valid_children(dice *rolls, const trial *run) {
    ql_blob *pool[POOL] = {0};
    for (int id = 0; id < 3 * POOL; id++) {
        ql_recipe recipe = {.id = (uint64_t)id,
                            .input_count = (uint8_t)(id < POOL ? 0 : roll_between(rolls, 1, 2))};
        for (int i = 0; i < recipe.input_count; i++)
            recipe.inputs[i] = roll_among(rolls, pool);
        ql_blob *child = make_twice(run, &recipe);
        assert_valid(run->problem->space, child);
        ql_blob_release(pool[id % POOL]);
        pool[id % POOL] = child;
    }
    for (int i = 0; i < POOL; i++)
        ql_blob_release(pool[i]);
}

static void any_operators_give_valid_children_that_follow_from_their_recipes(dice *rolls) {
    static const char *const rates[] = {"0", "0.01", "0.3", "1"};
    type kind = (type)roll_between(rolls, 0, TYPES);
    ql_writer parameters = roll_parameters(rolls, kind), search = {0};
    ql_put_format(&search, "population: 2, mutation_rate: %s", roll_among(rolls, rates));
    trial run;
    if (kind != TYPES) {
        start(&run, &parameters, (char *)search.data, rolls);
        const ql_gene_kind *genes = run.problem->space->parameters->kind;
        ql_put_format(&search, ", crossover: %s", roll_operator(rolls, genes->crossovers));
        ql_put_format(&search, ", mutation: %s", roll_operator(rolls, genes->mutations));
        trial_end(&run);
    }
    start(&run, &parameters, (char *)search.data, rolls);
    breed_valid_children(rolls, &run);
    trial_end(&run);
    ql_writer_free(&parameters);
    ql_writer_free(&search);
}

typedef struct {
    size_t count;
    double first[MOST_GENES], second[MOST_GENES], child[MOST_GENES];
} family;

/* The genes of two random parents, or of one twice, and of their child without mutation. */
static void cross(dice *rolls, type kind, const char *crossover, bool twins, family *found) {
    ql_writer parameters = roll_parameters(rolls, kind), search = {0};
    ql_put_format(&search, "population: 2, mutation_rate: 0, crossover: %s", crossover);
    trial run;
    start(&run, &parameters, (char *)search.data, rolls);
    ql_blob *genomes[3] = {trial_make(&run, 0, NULL, NULL), trial_make(&run, twins ? 0 : 1, NULL, NULL)};
    genomes[2] = trial_make(&run, 2, genomes[0], genomes[1]);
    double *const genes[] = {found->first, found->second, found->child};
    found->count = ql_space_gene_count(run.problem->space);
    for (int i = 0; i < 3; i++) {
        memmove(genes[i], ql_space_genes(run.problem->space, genomes[i]->data, genes[i]),
                found->count * sizeof(double));
        ql_blob_release(genomes[i]);
    }
    trial_end(&run);
    ql_writer_free(&parameters);
    ql_writer_free(&search);
}

static void splices_take_each_gene_from_a_parent_and_cut_no_more_than_they_say(dice *rolls) {
    static const char *const names[] = {"none", "one-point", "two-point", "uniform"};
    static const type kinds[] = {REAL, INTEGER, CHOICE, BITS};
    int most_cuts = roll_between(rolls, 0, 3), cuts = -1, last_giver = -1;
    family genes;
    cross(rolls, roll_among(rolls, kinds), names[most_cuts], false, &genes);
    for (size_t i = 0; i < genes.count; i++) {
        int giver = genes.child[i] == genes.second[i];
        assert_true(giver || genes.child[i] == genes.first[i]);
        if (genes.first[i] != genes.second[i] && giver != last_giver) {
            cuts++;
            last_giver = giver;
        }
    }
    assert_true(most_cuts == 3 || cuts <= most_cuts);
}

static void cycle_crossover_leaves_each_item_where_a_parent_has_it(dice *rolls) {
    family genes;
    cross(rolls, PERMUTATION, "cycle", false, &genes);
    for (size_t i = 0; i < genes.count; i++)
        assert_true(genes.child[i] == genes.first[i] || genes.child[i] == genes.second[i]);
}

static void equal_parents_have_an_equal_child(dice *rolls) {
    static const struct {
        type kind;
        const char *crossover;
    } cases[] = {{INTEGER, "blend"},      {INTEGER, "sbx"},       {INTEGER, "line"},    {INTEGER, "midpoint"},
                 {GRAY, "two-point"},     {PERMUTATION, "order"}, {PERMUTATION, "pmx"}, {SEQUENCE, "uniform"},
                 {SEQUENCE, "one-point"}, {SEQUENCE, "two-point"}};
    size_t chosen = roll(rolls) % (sizeof cases / sizeof *cases);
    family genes;
    cross(rolls, cases[chosen].kind, cases[chosen].crossover, true, &genes);
    for (size_t i = 0; i < genes.count; i++) /* a logarithm and its inverse may round a huge integer */
        assert_true(fabs(genes.child[i] - genes.first[i]) <= 1e-13 * fabs(genes.first[i]));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        property_test(any_operators_give_valid_children_that_follow_from_their_recipes, 500),
        property_test(splices_take_each_gene_from_a_parent_and_cut_no_more_than_they_say, 500),
        property_test(cycle_crossover_leaves_each_item_where_a_parent_has_it, 100),
        property_test(equal_parents_have_an_equal_child, 300),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
