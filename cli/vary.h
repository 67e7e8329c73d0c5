/* Taking `--vary KEY=A,B,C` apart. */
#ifndef CLI_VARY_H
#define CLI_VARY_H

#include "flags.h"

/* All zero is empty. */
typedef struct {
    char *key;
    const char **values; /* each is YAML, without the spaces around it; they share the key's memory */
    size_t count;
} ql_vary_flag;

/* A comma inside brackets or quotes separates nothing, so hidden=[8],[16,8] has two values. An empty or
 * repeated value is refused. Clear the result either way. */
ql_status ql_vary_flag_parse(const char *text, ql_vary_flag *variation);
/* The same for a flag that takes only A,B,C. Its name stands as the key. */
ql_status ql_vary_flag_parse_list(const char *flag, const char *text, ql_vary_flag *list);
void ql_vary_flag_clear(ql_vary_flag *variation);

#endif
