/* The flags that say how a table's file is laid out, which `train` and `predict` share. */
#ifndef CLI_LAYOUT_FLAGS_H
#define CLI_LAYOUT_FLAGS_H

#include "flags.h"

/* Each is named after its key in a job's `network` map. */
extern const struct poptOption ql_layout_flags[];

#define QL_LAYOUT_FLAG_GROUP QL_FLAG_GROUP(ql_layout_flags, "For a file that could be read in two ways:")

#endif
