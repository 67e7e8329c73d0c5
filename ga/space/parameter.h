/* The inside of a space: its parameters, and the kinds of gene that they are made of. */
#ifndef GA_SPACE_PARAMETER_H
#define GA_SPACE_PARAMETER_H

#include <quadlink/internal/settings.h>
#include <quadlink/internal/space.h>

/* With at most 64 bits a gene, a genome fits a message and its sites can be counted in 32 bits. */
enum { QL_MOST_GENES = 1 << 24 };

typedef struct ql_gene_kind ql_gene_kind;
typedef struct ql_operator ql_operator;

/* A gene is one value as users see it. A site is the least that an operator changes: a real, or one bit. */
typedef struct {
    const char *name;
    const ql_gene_kind *kind;
    size_t count;             /* of genes */
    bool listed;              /* shown as a list, even of one */
    unsigned gene_sites;      /* sites in each gene */
    unsigned site_bits;       /* 1, 32 or 64 */
    double low, high;         /* a real's range */
    bool logarithmic;         /* operators work on the logarithm */
    double start, end;        /* the range as operators see it */
    double spread;            /* above 0, first values are normal about 0 instead of uniform */
    size_t offset, size;      /* bytes in the genome; these four are set by ql_space_add */
    size_t first_site, sites; /* among the genome's */
} ql_parameter;

/* `genes` points to the parameter's own bytes. */
struct ql_gene_kind {
    const char *key;  /* that selects it in a job; NULL if none does */
    const char *noun; /* plural, for errors */
    /* Fills in the parameter from its map. It may choose another kind. */
    ql_status (*read)(ql_parameter *parameter, ql_yaml *map);
    /* Writes all of the parameter's bytes. */
    void (*draw)(const ql_parameter *parameter, ql_random *random, void *genes);
    double (*number)(const ql_parameter *parameter, const void *genes, size_t gene);
    /* One gene as JSON; NULL when out of memory. */
    json_t *(*show)(double number);
    /* Those that suit it. Each list starts with the default and ends with NULL. */
    const ql_operator *const *crossovers, *const *mutations;
};

struct ql_space {
    size_t genome_size, gene_count, site_count;
    bool doubles; /* the genome is exactly its genes as doubles */
    bool weights; /* made by ql_space_of_weights */
    size_t parameter_count;
    ql_parameter parameters[];
};

extern const ql_gene_kind ql_real_genes, ql_bit_genes, ql_gray_genes, ql_float_genes;

/* An empty space with room for this many parameters. NULL when out of memory. */
ql_space *ql_space_new(size_t room);
/* Places a parameter after the others. False if the space would pass QL_MOST_GENES. */
bool ql_space_add(ql_space *space, const ql_parameter *parameter);

#endif
