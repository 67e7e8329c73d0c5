#include "plan/hosts.h"

#include <quadlink/internal/settings.h>

static const ql_setting host_keys[] = {
    {"cores", QL_SETTING_INTEGER, offsetof(ql_host_kind, cores), 1, QL_PROCESSOR_LIMIT,
     .help = "the processors of each"},
    {"gpus", QL_SETTING_INTEGER, offsetof(ql_host_kind, gpus), 0, QL_HOST_GPUS, .help = "the GPUs of each"},
    {"count", QL_SETTING_INTEGER, offsetof(ql_host_kind, count), 1, QL_PROCESSOR_LIMIT, .fallback = "1",
     .help = "how many there are of this size"},
    {0},
};

ql_status ql_plan_hosts_read(ql_yaml *list, ql_plan_hosts *hosts) {
    *hosts = (ql_plan_hosts){0};
    if (list && (ql_listed_count(list) == 0 || ql_listed_count(list) > QL_HOST_KIND_LIMIT))
        return ql_yaml_fail(list, "hosts takes 1 to %d sizes, each such as {cores: 16, gpus: 2, count: 4}",
                            QL_HOST_KIND_LIMIT);
    for (size_t i = 0; i < ql_listed_count(list); i++) {
        ql_yaml *map = ql_listed_item(list, i);
        ql_host_kind *kind = &hosts->kinds[hosts->kind_count++];
        QL_TRY(ql_yaml_map(map, "a host"));
        QL_TRY(ql_settings_read(host_keys, map, kind));
        if (kind->cores == 0)
            return ql_yaml_fail(map, "a host needs \"cores\", as in {cores: 16, gpus: 2, count: 4}");
        hosts->cores += kind->cores * kind->count;
    }
    return QL_OK;
}

bool ql_host_walk_next(ql_host_walk *walk, ql_needs *offer) {
    if (walk->processors == 0)
        return false;
    ql_host_kind kind = {.cores = walk->processors};
    if (walk->hosts->kind_count > 0)
        kind = walk->hosts->kinds[walk->kind];
    if (++walk->used == kind.count) {
        walk->used = 0;
        walk->kind = walk->kind + 1 < walk->hosts->kind_count ? walk->kind + 1 : 0;
    }
    int64_t cores = kind.cores < walk->processors ? kind.cores : walk->processors;
    walk->processors -= cores;
    *offer = (ql_needs){(int)cores, (int)((kind.gpus * cores + kind.cores - 1) / kind.cores)};
    return true;
}

bool ql_plan_hosts_hold(const ql_plan_hosts *hosts, int64_t processors, ql_needs needs) {
    ql_host_walk walk = {.hosts = hosts, .processors = processors};
    for (ql_needs offer; ql_host_walk_next(&walk, &offer);)
        if (offer.cores >= needs.cores && offer.gpus >= needs.gpus)
            return true;
    return false;
}
