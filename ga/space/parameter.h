/* The inside of a space: its parameters, and the kinds of gene that they are made of. */
#ifndef GA_SPACE_PARAMETER_H
#define GA_SPACE_PARAMETER_H

#include <quadlink/internal/settings.h>
#include <quadlink/internal/space.h>

/* With at most 64 bits a gene, a genome fits a message and its sites can be counted in 32 bits. */
enum { QL_MOST_GENES = 1 << 24 };

typedef struct ql_gene_kind ql_gene_kind;
typedef struct ql_operator ql_operator;

/* A gene is one number as a library sees it. A site is the least that an operator changes: a real, an
 * integer, a choice, an item of a permutation, a letter or a bit. */
typedef struct {
    const char *name;
    const ql_gene_kind *kind;
    size_t count;           /* of genes */
    bool listed;            /* shown as a list, even of one */
    unsigned gene_sites;    /* sites in each gene */
    unsigned site_bits;     /* 1, 8, 32 or 64 */
    unsigned header_genes;  /* 1 for a sequence, whose length stands before its letters in 32 bits */
    double low, high;       /* the range of a gene; for a sequence, of its length */
    bool whole;             /* every gene is a whole number */
    bool logarithmic;       /* operators work on the logarithm */
    double origin;          /* added to a gene before its logarithm is taken; see levels.h */
    double start, end;      /* the range as operators see it */
    double spread;          /* above 0, first values are normal about 0 instead of uniform */
    const ql_yaml *choices; /* a choice's list of texts */
    void *details; /* whatever else its kind keeps: NULL, or one block from malloc, which the space frees */
    size_t offset, size;                  /* bytes in the genome; these five are set by ql_space_add */
    size_t first_gene, first_site, sites; /* among the genome's */
    size_t notes_distance; /* from a sequence's bytes to the weights of its sites, past every parameter */
    const ql_yaml *when;   /* NULL if it is always active; the rest is set by ql_conditions_read */
    ql_expression *condition;
    size_t rank; /* with a condition, its place in the space's `conditional` */
} ql_parameter;

/* The key that every type has. `field` is the offset of a ql_yaml pointer. */
#define QL_WHEN_SETTING(field)                                                                               \
    {                                                                                                        \
        "when", QL_SETTING_NODE, field,                                                                      \
            .form = "a [condition](parameters.md#conditions) on other parameters", .usual = "always",        \
            .help = "the parameter is absent from a candidate that does not meet it"                         \
    }
/* The key of the types that may be lists. `field` is the offset of an int64_t. */
#define QL_COUNT_SETTING(field)                                                                              \
    { "count", QL_SETTING_INTEGER, field, 1, QL_MOST_GENES, .help = "makes it a list of this many" }

/* A parameter's value as a user wrote it, in a table or in YAML. */
typedef struct {
    ql_cell cell; /* for a YAML list, its text is NULL */
    /* NULL for a table. Otherwise a scalar, or for a `listed` parameter a list of `count` scalars. */
    const ql_yaml *node;
} ql_written_value;

/* All that differs between the types of parameter. `genes` points to the parameter's own bytes. */
struct ql_gene_kind {
    /* Its keys in a job, of which the first names the type. NULL for a kind that only another can choose. */
    const ql_setting *keys;
    const char *example; /* the shortest way to write one, for errors */
    const char *noun;    /* plural, for errors */
    bool reals;          /* its genes are real numbers from `low` to `high` */
    bool has_positions;  /* position.h can read and write its genes, so methods may do arithmetic on them */
    bool has_site_notes; /* it is a ql_sequence, and the genome has room for its weights; see notes.h */
    bool unpadded;       /* its bytes are not rounded up to 64-bit words, so no parameter may follow it */
    /* Fills in the parameter from its map. It may choose another kind. */
    ql_status (*read)(ql_parameter *parameter, ql_yaml *map);
    /* Writes all of the parameter's bytes. */
    void (*draw)(const ql_parameter *parameter, ql_random *random, void *genes);
    /* Moves on to the next of all its values. From the last it goes to the first, and gives true. NULL for a
     * network's weights, whose points are never all tried. */
    bool (*step)(const ql_parameter *parameter, void *genes);
    /* Writes the one value that it has while it is inactive, into bytes that are zero. NULL if those will do.
     * Stored candidates hold that value, so it must never change. */
    void (*settle)(const ql_parameter *parameter, void *genes);
    /* Whether the bytes are a value that the parameter can have. NULL if any will do. */
    bool (*holds)(const ql_parameter *parameter, const void *genes);
    double (*number)(const ql_parameter *parameter, const void *genes, size_t gene);
    /* Appends the parameter's value as JSON numbers or strings, or else as ql_space_put_text does. */
    void (*put)(const ql_parameter *parameter, const void *genes, bool json, ql_writer *out);
    /* The reverse, into bytes that are zero. The error gives only the cause. */
    ql_status (*parse)(const ql_parameter *parameter, const ql_written_value *value, void *genes);
    /* For ql_parse_numbers, where a gene is not the number that is written: the gene that a word stands for.
     * `node` is the word's, or NULL in a table. */
    ql_status (*parse_gene)(const ql_parameter *parameter, const ql_written_value *value, const char *word,
                            const ql_yaml *node, double *gene);
    /* Those that suit it. Each list starts with the default and ends with NULL. */
    const ql_operator *const *crossovers, *const *mutations;
};

struct ql_space {
    size_t genome_size, identity_size, gene_count, site_count;
    bool doubles; /* the genome is exactly its genes as doubles */
    bool weights; /* made by ql_space_of_weights */
    /* The parameters that have a condition, each after those that its condition names. */
    size_t *conditional, conditional_count;
    unsigned char *settled; /* a genome in which each of those has its inactive value */
    size_t parameter_count;
    ql_parameter parameters[];
};

/* The types that a job may name, in the order of the reference. TYPE(x) stands for the table ql_x_genes. A
 * new type is a file that defines its table, and a line here. */
/* clang-format off */
#define QL_PARAMETER_TYPES(TYPE) \
    TYPE(real)                   \
    TYPE(integer)                \
    TYPE(values)                 \
    TYPE(boolean)                \
    TYPE(choice)                 \
    TYPE(bit)                    \
    TYPE(permutation)            \
    TYPE(sequence)               \
    TYPE(network)
/* clang-format on */

#define QL_DECLARE_GENES(name) extern const ql_gene_kind ql_##name##_genes;
QL_PARAMETER_TYPES(QL_DECLARE_GENES)
/* A real with `encoding: gray:N`, a real or an integer with `step`, and a network's weights. */
extern const ql_gene_kind ql_gray_genes, ql_stepped_genes, ql_float_genes;

/* An empty space with room for this many parameters. NULL when out of memory. */
ql_space *ql_space_new(size_t room);
/* Places a parameter after the others. False if the space would pass QL_MOST_GENES. */
bool ql_space_add(ql_space *space, const ql_parameter *parameter);

/* Makes it one double, or a list of `count` of them if that is above 0. */
void ql_doubles_shape(ql_parameter *parameter, int64_t count);
/* The `step`, the `holds` and the `number` of every kind whose genes are doubles. */
bool ql_doubles_step(const ql_parameter *parameter, void *genes);
bool ql_doubles_hold(const ql_parameter *parameter, const void *genes);
double ql_double_gene(const ql_parameter *parameter, const void *genes, size_t gene);

#endif
