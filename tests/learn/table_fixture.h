/* Datasets from a few lines of text, for tests that run in a scratch folder. */
#ifndef TESTS_LEARN_TABLE_FIXTURE_H
#define TESTS_LEARN_TABLE_FIXTURE_H

#include "support/testing.h"

#include <quadlink/internal/dataset.h>

/* `keys` is the inside of a YAML map, such as "target: y, test: 0.5". */
ql_status try_dataset(const char *data, const char *keys, uint64_t seed, ql_dataset **dataset);
ql_dataset *load_dataset(const char *data, const char *keys);

/* These write the text to t.csv first. */
ql_dataset *load_table(const char *text, const char *keys);
ql_status try_table(const char *text, const char *keys);

#define assert_refused(text, keys, message) assert_fails(try_table((text), (keys)), QL_INVALID, (message))

#endif
