/* Taking `--vary KEY=A,B,C` apart. */
#ifndef CLI_VARY_H
#define CLI_VARY_H

#include "flags.h"

/* All zero is empty. */
typedef struct {
    char *key;
    const char **values; /* each is YAML, without the spaces around it; they lie behind the key */
    size_t count;
} ql_variation;

/* A comma inside brackets or quotes parts nothing, so hidden=[8],[16,8] has two values. An empty or repeated
 * value is refused. Clear the variation either way. */
ql_status ql_variation_parse(const char *text, ql_variation *variation);
/* The same for a flag that takes only A,B,C. Its name stands as the key. */
ql_status ql_variation_parse_list(const char *flag, const char *text, ql_variation *list);
void ql_variation_clear(ql_variation *variation);

#endif
