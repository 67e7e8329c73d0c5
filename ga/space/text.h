/* What the kinds of gene share in writing their values as text and reading them back. */
#ifndef GA_SPACE_TEXT_H
#define GA_SPACE_TEXT_H

#include "space/parameter.h"

/* Appends valid UTF-8 as it is, or as the inside of a JSON string. */
void ql_put_escaped(ql_writer *out, const char *text, size_t size, bool json);
/* Appends what stands between a gene and the one before it. */
void ql_put_gap(ql_writer *out, size_t gene, bool json);
/* Appends a number so that it reads back exactly. In JSON only a whole one lacks a point. */
void ql_put_number(ql_writer *out, double value, bool whole, bool json);
/* The `put` of every kind whose genes are shown as their numbers. */
void ql_put_numbers(const ql_parameter *parameter, const void *genes, bool json, ql_writer *out);

typedef void ql_gene_store(const ql_parameter *parameter, void *genes, size_t gene, double value);

/* One word as a number. A YAML number comes in `node`, and a table's in `word` alone. */
ql_status ql_parse_number(const ql_written_value *value, const char *word, const ql_yaml *node,
                          double *number);
ql_status ql_refuse_outside(const ql_written_value *value, const char *word, double low, double high);
/* Reads a word for each gene, and stores it. Unless the kind has a `parse_gene`, it must be a number within
 * `low` and `high`, and whole if need be. */
ql_status ql_parse_numbers(const ql_parameter *parameter, const ql_written_value *value, void *genes,
                           ql_gene_store *store);
/* The `parse` of the kinds whose genes are doubles with positions. */
ql_status ql_parse_doubles(const ql_parameter *parameter, const ql_written_value *value, void *genes);
/* How the error about a value that is out of range ends. */
const char *ql_range_advice(const ql_written_value *value);

#endif
