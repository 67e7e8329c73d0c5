/* Operators for sequences. The weights of a `sites=` note move with their letters. */
#include "operators/operator.h"
#include "space/notes.h"

/* ---- Crossover ---- */

/* Two parents side by side, with a column for each letter of the longer. The shorter has one gap. */
typedef struct {
    const ql_sequence *parents[2];
    size_t shorter; /* of `parents` */
    size_t columns, gap_start, gap_size;
} alignment;

/* Puts the gap where the most letters match, and breaks ties at random. */
static alignment align(const ql_sequence *first, const ql_sequence *second, ql_random *random) {
    alignment made = {.parents = {first, second}, .shorter = second->length < first->length};
    const ql_sequence *shorter = made.parents[made.shorter], *longer = made.parents[!made.shorter];
    made.columns = longer->length;
    made.gap_size = longer->length - shorter->length;
    int64_t gain = 0, most = 0;
    uint32_t ties = 1;
    for (size_t i = 0; made.gap_size > 0 && i < shorter->length; i++) {
        gain += (shorter->letters[i] == longer->letters[i]) -
                (shorter->letters[i] == longer->letters[i + made.gap_size]);
        if (gain > most) {
            most = gain;
            ties = 0;
        }
        if (gain == most && ql_random_below(random, ++ties) == 0)
            made.gap_start = i + 1;
    }
    return made;
}

/* The child takes each column from one parent, so its length lies between theirs. `cuts` is NULL for a coin
 * at each column. */
static void cross_columns(const ql_parameter *parameter, ql_random *random, const ql_mating *cuts,
                          const void *first, const void *second, void *genes) {
    alignment pair = align(first, second, random);
    const float *weights[] = {ql_site_weights(parameter, first), ql_site_weights(parameter, second)};
    bool noted =
        weights[0] != ql_alphabet_of(parameter)->sites || weights[1] != ql_alphabet_of(parameter)->sites;
    ql_sequence *child = memset(genes, 0, parameter->size);
    float *notes = memset(ql_notes_of(parameter, child), 0, parameter->sites * sizeof(float));
    for (size_t column = 0; column < pair.columns; column++) {
        /* The cuts are drawn over the sequence's greatest length, and are scaled here to the columns in use.
         */
        size_t site = parameter->first_site + column * parameter->sites / pair.columns, place = column;
        size_t giver = cuts ? site >= cuts->from && site < cuts->to : ql_random_word(random) & 1;
        if (giver == pair.shorter && column >= pair.gap_start) {
            if (column < pair.gap_start + pair.gap_size)
                continue;
            place -= pair.gap_size;
        }
        if (noted)
            notes[child->length] = weights[giver] ? weights[giver][place] : 1;
        child->letters[child->length++] = pair.parents[giver]->letters[place];
    }
}

static void cross_uniform(const ql_parameter *parameter, ql_mating *mating, const void *first,
                          const void *second, void *child) {
    cross_columns(parameter, mating->random, NULL, first, second, child);
}

static void cross_one_point(const ql_parameter *parameter, ql_mating *mating, const void *first,
                            const void *second, void *child) {
    ql_mating_cut_once(mating);
    cross_columns(parameter, mating->random, mating, first, second, child);
}

static void cross_two_point(const ql_parameter *parameter, ql_mating *mating, const void *first,
                            const void *second, void *child) {
    ql_mating_cut_twice(mating);
    cross_columns(parameter, mating->random, mating, first, second, child);
}

const ql_operator ql_crossover_uniform_letters = {"uniform", .cross = cross_uniform};
const ql_operator ql_crossover_one_point_letters = {"one-point", .cross = cross_one_point};
const ql_operator ql_crossover_two_point_letters = {"two-point", .cross = cross_two_point};

/* ---- Mutation ---- */

/* An index drawn by its weight, or evenly for NULL. `count` if all weights are 0. */
static size_t draw_weighted(const float *weights, size_t count, ql_random *random) {
    if (!weights)
        return ql_random_below(random, (uint32_t)count);
    double total = 0, sum = 0;
    for (size_t i = 0; i < count; i++)
        total += weights[i];
    double mark = total * ql_random_fraction(random);
    for (size_t i = 0; i < count; i++) {
        sum += weights[i];
        if (sum > mark)
            return i;
    }
    return count;
}

static void substitute(const ql_alphabet *alphabet, ql_random *random, uint8_t *letter) {
    size_t count = alphabet->count, other = count;
    if (alphabet->exchange) {
        other = draw_weighted(alphabet->exchange + *letter * count, count, random);
    } else if (count > 1) {
        other = ql_random_below(random, (uint32_t)count - 1);
        other += other >= *letter;
    }
    if (other < count)
        *letter = (uint8_t)other;
}

/* The new letter stands on either side of the site, and shares its weight. */
static void insert(const ql_parameter *parameter, ql_random *random, ql_sequence *sequence, size_t site) {
    float *notes = ql_notes_of(parameter, sequence);
    size_t moved = sequence->length++ - site;
    memmove(sequence->letters + site + 1, sequence->letters + site, moved);
    memmove(notes + site + 1, notes + site, moved * sizeof *notes);
    size_t place = site + (ql_random_word(random) & 1);
    sequence->letters[place] = (uint8_t)ql_random_below(random, ql_alphabet_of(parameter)->count);
}

static void delete_letter(const ql_parameter *parameter, ql_sequence *sequence, size_t site) {
    float *notes = ql_notes_of(parameter, sequence);
    size_t moved = --sequence->length - site;
    memmove(sequence->letters + site, sequence->letters + site + 1, moved);
    memmove(notes + site, notes + site + 1, moved * sizeof *notes);
    sequence->letters[sequence->length] = 0;
}

/* The sites that the method chose set only the number of edits. Each edit's place is drawn by the weights. */
static void edit(const ql_parameter *parameter, const ql_steps *steps, ql_random *random, void *genes,
                 size_t site) {
    (void)steps;
    ql_sequence *sequence = genes;
    site = draw_weighted(ql_site_weights(parameter, sequence), sequence->length, random);
    if (site == sequence->length)
        return;
    bool grows = ql_random_word(random) & 1;
    if (ql_random_fraction(random) >= ql_alphabet_of(parameter)->indels)
        substitute(ql_alphabet_of(parameter), random, &sequence->letters[site]);
    else if (sequence->length == parameter->low || (grows && sequence->length < parameter->high))
        insert(parameter, random, sequence, site);
    else
        delete_letter(parameter, sequence, site);
}

const ql_operator ql_mutation_edit = {"edit", .mutate = edit};
