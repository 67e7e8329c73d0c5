/* The bytes of a ql_legacy. They matter only while hosts of this release may be lingering, so they have no
 * format of their own. */
#include <quadlink/internal/launch.h>

static void put_optional(ql_writer *out, const char *text) {
    ql_put_text(out, text ? text : "");
}

void ql_legacy_put_host(ql_known_host host, void *out) {
    ql_put_u64(out, host.identity);
    ql_put_text(out, host.addresses);
    ql_put_i64(out, host.gone_by);
}

void ql_legacy_put(const ql_legacy *legacy, ql_writer *out) {
    const ql_placement *placement = &legacy->placement;
    ql_put_text(out, QL_VERSION);
    ql_put_u64(out, legacy->run);
    ql_put_u64(out, legacy->epoch);
    ql_put_raw(out, &legacy->key, sizeof legacy->key);
    ql_put_u8(out, legacy->is_open);
    ql_put_u32(out, (uint32_t)placement->hosts);
    ql_put_u32(out, (uint32_t)placement->threads);
    ql_put_u32(out, (uint32_t)placement->cores);
    put_optional(out, placement->ssh);
    put_optional(out, placement->listen);
    put_optional(out, placement->key_file);
    put_optional(out, placement->gpus);
    ql_put_u64(out, legacy->folder_inode);
    put_optional(out, legacy->submit);
    ql_put_u32(out, (uint32_t)legacy->submit_limit);
}

static int get_count(ql_reader *in, uint32_t most) {
    uint32_t count = ql_get_u32(in);
    in->failed |= count > most;
    return in->failed ? 0 : (int)count;
}

ql_status ql_legacy_get(ql_reader *in, ql_legacy *legacy) {
    *legacy = (ql_legacy){0};
    ql_placement *placement = &legacy->placement;
    bool is_ours = strcmp(ql_get_text(in), QL_VERSION) == 0;
    legacy->run = ql_get_u64(in);
    legacy->epoch = ql_get_u64(in);
    ql_get_into(in, &legacy->key, sizeof legacy->key);
    legacy->is_open = ql_get_u8(in);
    placement->hosts = get_count(in, QL_HOST_LIMIT);
    placement->threads = get_count(in, QL_CORE_LIMIT);
    placement->cores = get_count(in, QL_CORE_LIMIT);
    placement->ssh = ql_get_text(in);
    placement->listen = ql_get_text(in);
    placement->key_file = ql_get_text(in);
    placement->gpus = ql_get_text(in);
    legacy->folder_inode = ql_get_u64(in);
    legacy->submit = ql_get_text(in);
    legacy->submit_limit = get_count(in, QL_HOST_LIMIT);
    const ql_key *key = &legacy->key;
    in->failed |= !is_ours || !legacy->run || !strchr(placement->listen, ':') ||
                  key->public_key[sizeof key->public_key - 1] || key->secret_key[sizeof key->secret_key - 1];
    while (!in->failed && ql_reader_left(in) > 0) {
        ql_known_host host = {.identity = ql_get_u64(in)};
        host.addresses = ql_get_text(in);
        host.gone_by = ql_get_i64(in);
        QL_TRY(ql_list_append(&legacy->hosts, host));
    }
    return ql_reader_status(in, "the list of the run's hosts");
}
