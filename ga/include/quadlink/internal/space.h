/* A space of genomes. A genome is a fixed number of bytes, aligned to 16, that holds a list of parameters one
 * after another. Unused bits are zero, so equal candidates have equal bytes. A space is constant once made.
 */
#ifndef QUADLINK_INTERNAL_SPACE_H
#define QUADLINK_INTERNAL_SPACE_H

#include <jansson.h>
#include <quadlink/internal/expression.h>
#include <quadlink/internal/random.h>
#include <quadlink/internal/settings.h>

typedef struct ql_space ql_space;

/* The space that a job's `parameters` map describes. It borrows from the map. */
ql_status ql_space_read(ql_yaml *parameters, ql_space **space);

/* Makes the `parameters` of a job that an earlier release stored acceptable, with the meaning that they had
 * then. Accepts NULL. */
void ql_parameters_upgrade(ql_yaml *parameters);

/* The keys of each type of parameter in turn, and NULL past the last. A table's first key names its type. */
const ql_setting *ql_parameter_type_keys(size_t index);

/* A network's weights. */
typedef struct {
    size_t count;
    double bound;       /* no weight leaves [-bound, bound] */
    double spread;      /* the standard deviation of the first population's weights, about 0 */
    unsigned gray_bits; /* for each weight; with 0 the genome is exactly the array of floats */
} ql_weight_range;

ql_status ql_space_of_weights(const ql_weight_range *range, ql_space **space);

/* Reads `real`, which gives 0 as a NULL node does, or `gray:N`, which gives N, from 2 to 32. */
ql_status ql_encoding_read(const ql_yaml *node, unsigned *gray_bits);

/* Accepts NULL. */
void ql_space_free(ql_space *space);

size_t ql_space_genome_size(const ql_space *space);
/* The length of a genome as numbers. A Gray-coded real is one gene. */
size_t ql_space_gene_count(const ql_space *space);

bool ql_space_has_conditions(const ql_space *space);
bool ql_space_is_conditional(const ql_space *space, size_t parameter);
/* Whether the genome meets the parameter's `when`, if it has one. The genome need not be settled. */
bool ql_space_is_active(const ql_space *space, size_t parameter, const void *genome);
/* Gives each inactive parameter its one fixed value, which for a range is the middle, so that equal
 * candidates have equal bytes. Whoever writes genes one by one must end with this; the functions here that
 * write a whole genome do. */
void ql_space_settle(const ql_space *space, void *genome);
/* What a parameter's name stands for in an expression whose slots are ql_space_genes. */
ql_status ql_space_bind(const ql_space *space, size_t parameter, ql_binding *binding);

/* Writes a genome of the first population. */
void ql_space_draw(const ql_space *space, ql_random *random, void *genome);

/* Changes a genome into the next, in an order that goes round every point of the space. */
void ql_space_step(const ql_space *space, void *genome);

/* Whether the bytes are a genome of this space. Operators and printers use genes as indexes, so whatever
 * comes from a file or from another host must pass this first. */
bool ql_space_holds(const ql_space *space, const void *genome);

/* Every gene as a double, in the job's order, with NaN for those of an inactive parameter. The result is the
 * genome itself where that is already such an array, and otherwise `scratch`, which has room for
 * ql_space_gene_count. */
const double *ql_space_genes(const ql_space *space, const void *genome, double *scratch);

/* A new object with each active parameter's value under its name, in the job's order. NULL when out of
 * memory. */
json_t *ql_space_params(const ql_space *space, const void *genome);
/* A new list, as result.json's `on_bound`, of the ends of ranges at which all these genomes lie, within the
 * share `near` of a real's range. NULL when out of memory. */
json_t *ql_space_on_bound(const ql_space *space, const void *const *genomes, size_t count, double near);

size_t ql_space_parameter_count(const ql_space *space);
const char *ql_space_parameter_name(const ql_space *space, size_t parameter);
/* Where a parameter lies in ql_space_genes. A sequence has its length, and then a gene for each letter of its
 * longest value. */
void ql_space_parameter_genes(const ql_space *space, size_t parameter, size_t *first, size_t *count);
/* What a parameter holds, in the plural, such as "whole numbers". */
const char *ql_space_parameter_noun(const ql_space *space, size_t parameter);
/* False unless the parameter holds reals, or has `step` or `values`. */
bool ql_space_real_range(const ql_space *space, size_t parameter, double *low, double *high);
/* Appends one parameter's value as an environment variable or a CSV cell holds it, with no zero byte: a list
 * is separated by spaces, a sequence is one string, and reals round-trip. An inactive parameter gives
 * nothing. */
void ql_space_put_text(const ql_space *space, size_t parameter, const void *genome, ql_writer *out);
/* The same for one item of an active list, or for item 0 of a single value. Not for a sequence. */
void ql_space_put_item(const ql_space *space, size_t parameter, const void *genome, size_t item,
                       ql_writer *out);
/* Appends ql_space_params as JSON on one line, much faster than Jansson would. */
void ql_space_put_json(const ql_space *space, const void *genome, ql_writer *out);
/* The reverse: writes the whole genome from a map that gives every active parameter, in any order. A
 * Gray-coded real gets its nearest level. QL_INVALID gives the place and the cause, and the genome is then of
 * no use. */
ql_status ql_space_read_candidate(const ql_space *space, const ql_yaml *map, void *genome);

/* A parameter's value as a table holds it. */
typedef struct {
    const char *text;
    /* Whether a word is a finite number in the table's notation, or with NULL in the job's. */
    bool (*number)(const char *word, const void *notation, double *value);
    const void *notation;
} ql_cell;

/* The reverse of ql_space_put_text, into a genome that began as zeros. QL_INVALID gives the cause, for the
 * caller to add the place. */
ql_status ql_space_parse(const ql_space *space, size_t parameter, const ql_cell *cell, void *genome);
/* The whole genome, from a cell for each parameter. Those of inactive parameters are ignored. With
 * QL_INVALID, `refused` is the parameter at fault. */
ql_status ql_space_parse_row(const ql_space *space, const ql_cell *cells, void *genome, size_t *refused);

/* Two genomes are the same candidate if this many of their first bytes are equal. The bytes after those hold
 * the weights of sites that a `sites=` note has set for the candidate's children. */
size_t ql_space_identity_size(const ql_space *space);
/* Stores such a note's weights in the genome: numbers separated by commas, one for each letter of its
 * sequences. Only for a space with that room. QL_INVALID says what is wrong, and leaves the genome with no
 * weights. */
ql_status ql_space_note_sites(const ql_space *space, const char *note, void *genome);

/* Only for a space of weights. It gives the genome itself if that is plain, and otherwise decodes it into
 * `scratch`. */
const float *ql_space_weights(const ql_space *space, const void *genome, float *scratch);

#endif
