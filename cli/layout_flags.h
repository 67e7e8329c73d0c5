/* The flags that say how a table's file is laid out, which `train` and `predict` share. */
#ifndef CLI_LAYOUT_FLAGS_H
#define CLI_LAYOUT_FLAGS_H

#include "flags.h"

#include <quadlink/internal/table_keys.h>

/* Each is named after its key in a job's `network` map. */
extern const struct poptOption ql_layout_flags[];

#define QL_LAYOUT_FLAG_GROUP QL_FLAG_GROUP(ql_layout_flags, "For a file that could be read in two ways:")

/* The keys borrow from the map, which the caller frees either way. */
ql_status ql_read_layout_flags(const ql_arguments *arguments, ql_yaml **map, ql_table_keys *keys);

#endif
