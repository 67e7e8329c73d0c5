#include "testbed.h"

const ql_link_costs typical_costs = {.latency_ns = 20 * QL_MICROSECOND,
                                     .bytes_per_second = 1e9,
                                     .message_cpu_ns = QL_MICROSECOND,
                                     .byte_cpu_ns = 0.1,
                                     .jitter_ns = 30 * QL_MICROSECOND};

ql_exchange *testbed_exchange(const testbed *bed, ql_time timeout) {
    ql_exchange *exchange = NULL;
    expect_ok(bed->model ? ql_exchange_open_modelled(bed->model, timeout, &exchange)
                         : ql_exchange_open(&bed->key, timeout, &exchange));
    return exchange;
}

testbed testbed_chain(int count, const ql_link_costs *costs, ql_time timeout) {
    testbed bed = {.model = costs ? ql_network_model_new(costs, 1) : NULL};
    if (!costs)
        expect_ok(ql_key_generate(&bed.key));
    for (int i = 0; i < count; i++) {
        bed.hosts[i] = testbed_exchange(&bed, timeout);
        expect_ok(ql_exchange_listen(bed.hosts[i], LOOPBACK));
    }
    for (int i = 0; i + 1 < count; i++) {
        ql_exchange *next = bed.hosts[i + 1];
        expect_ok(ql_exchange_dial(bed.hosts[i], ql_exchange_addresses(next), ql_exchange_id(next),
                                   QL_FOREVER, &bed.dialled[i]));
        expect_ok(ql_exchange_accept(next, QL_FOREVER, &bed.accepted[i]));
    }
    return bed;
}

void testbed_free(testbed *bed) {
    for (int i = 0; i < 2; i++) {
        ql_connection_free(bed->dialled[i]);
        ql_connection_free(bed->accepted[i]);
    }
    for (int i = 0; i < 3; i++)
        ql_exchange_close(bed->hosts[i]);
    ql_network_model_free(bed->model);
    *bed = (testbed){0};
}

ql_stream *open_stream(ql_connection *connection, uint64_t number) {
    ql_stream *stream = NULL;
    expect_ok(ql_stream_open(connection, number, &stream));
    return stream;
}

static unsigned char pattern_at(size_t place, size_t size) {
    return (unsigned char)((place + size) % 251);
}

ql_message *patterned(size_t size) {
    ql_message *message = ql_message_new(size);
    unsigned char *bytes = ql_message_data(message);
    for (size_t i = 0; i < size; i++)
        bytes[i] = pattern_at(i, size);
    return message;
}

void expect_patterned(ql_message *message, size_t size) {
    size_t right = 0;
    bool fits = message && ql_message_size(message) == size;
    for (const unsigned char *bytes = fits ? ql_message_data(message) : NULL;
         fits && right < size && bytes[right] == pattern_at(right, size);)
        right++;
    expect(fits && right == size);
    ql_message_free(message);
}

void expect_arrival(ql_stream *stream, size_t size) {
    ql_message *message;
    expect_ok(ql_stream_receive(stream, &message, QL_FOREVER));
    expect_patterned(message, size);
}

void expect_down(ql_stream *stream, const char *text) {
    ql_message *message;
    expect_failure(ql_stream_receive(stream, &message, QL_FOREVER), QL_LINK_DOWN, text);
    ql_message_free(message);
}

void run_on_network(void **state) {
    const scenario *plot = *state;
    if (plot->settings) {
        run_with(plot->body, plot->arg, (ql_settings){.threads = 1});
        run_with(plot->body, plot->arg, *plot->settings);
    } else {
        run_everywhere(plot->body, plot->arg);
    }
}
