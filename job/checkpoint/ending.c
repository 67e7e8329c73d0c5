#include "checkpoint/ending.h"

void ql_ending_save(const ql_study *study, const ql_search_accounts *accounts, ql_writer *out) {
    ql_study_put_ending(study, out);
    ql_put_u64(out, accounts->earlier_evaluations);
    ql_put_i64(out, accounts->earlier_ns);
    ql_put_u64(out, accounts->node_count);
    for (size_t i = 0; i < accounts->node_count; i++) {
        const ql_node_account *node = &accounts->nodes[i];
        ql_put_i64(out, node->id);
        ql_put_i64(out, node->host);
        ql_put_u64(out, node->evaluations);
        ql_put_i64(out, node->compute_ns);
        ql_put_i64(out, node->communicate_ns);
        ql_put_i64(out, node->idle_ns);
        ql_put_u64(out, node->bytes_sent);
        ql_put_u64(out, node->bytes_received);
    }
    ql_study_put_winners(study, out);
    for (const ql_node_account *node = accounts->nodes; node < accounts->nodes + accounts->node_count;
         node++) {
        ql_put_i64(out, node->parent);
        ql_put_u32(out, node->fate);
        ql_put_i64(out, node->gone_ns);
        if (node->fate == QL_NODE_MERGED)
            ql_put_u32(out, (uint32_t)node->merged_hosts);
    }
    ql_study_put_alike(study, out);
}

ql_status ql_ending_load(ql_reader *in, ql_study *study, ql_search_accounts *accounts) {
    enum { ACCOUNT_SIZE = 8 * sizeof(uint64_t) };
    QL_TRY(ql_study_get_ending(study, in));
    accounts->earlier_evaluations = ql_get_u64(in);
    accounts->earlier_ns = ql_get_i64(in);
    in->failed |= accounts->earlier_ns < 0 || accounts->earlier_ns > INT64_MAX / 2;
    size_t count = ql_get_count(in, ACCOUNT_SIZE);
    accounts->nodes = calloc(count + 1, sizeof *accounts->nodes);
    if (!accounts->nodes)
        return ql_out_of_memory();
    while (accounts->node_count < count) {
        ql_node_account *node = &accounts->nodes[accounts->node_count++];
        node->id = (int)ql_get_i64(in);
        node->host = (int)ql_get_i64(in);
        node->evaluations = ql_get_u64(in);
        node->compute_ns = ql_get_i64(in);
        node->communicate_ns = ql_get_i64(in);
        node->idle_ns = ql_get_i64(in);
        node->bytes_sent = ql_get_u64(in);
        node->bytes_received = ql_get_u64(in);
    }
    QL_TRY(ql_study_get_winners(study, in));
    bool placed = ql_reader_left(in) > 0; /* the section may end here */
    for (ql_node_account *node = accounts->nodes; node < accounts->nodes + count; node++) {
        node->parent = placed ? (int)ql_get_i64(in) : -1;
        node->fate = placed ? ql_get_u32(in) : QL_NODE_STAYED;
        node->gone_ns = placed ? ql_get_i64(in) : 0;
        node->merged_hosts = node->fate == QL_NODE_MERGED ? (int)ql_get_u32(in) : 0;
    }
    ql_study_get_alike(study, in);
    return ql_reader_status(in, "the checkpoint");
}

void ql_ending_save_limits(const ql_search_accounts *accounts, ql_writer *out) {
    for (size_t i = 0; i < QL_LIMIT_COUNT; i++)
        ql_put_i64(out, accounts->limits[i]);
}

void ql_ending_load_limits(ql_reader in, ql_search_accounts *accounts) {
    for (size_t i = 0; i < QL_LIMIT_COUNT; i++) {
        int64_t limit = ql_get_i64(&in);
        accounts->limits[i] = in.failed ? 0 : limit;
    }
}
