#include <quadlink/internal/seed.h>

#include <inttypes.h>
#include <sys/random.h>

enum { SHORT_ENOUGH_TO_TYPE = 10000000 };

ql_status ql_seed_default(ql_yaml *map) {
    if (ql_yaml_get(map, "seed"))
        return QL_OK;
    uint32_t drawn = 0;
    if (getentropy(&drawn, sizeof drawn) != 0)
        return ql_fail(QL_SYSTEM, "cannot draw a seed: %m; give one with the key seed (--seed)");
    return ql_yaml_default(map, "seed", "%" PRIu32, drawn % SHORT_ENOUGH_TO_TYPE);
}
