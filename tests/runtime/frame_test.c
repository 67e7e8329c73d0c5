/* Frames, with no socket. */
#include "testbed.h"

#include "net/frame.h"

#include <quadlink/internal/codec.h>

#include <stdlib.h>

typedef struct {
    ql_connection *connection;
    ql_framing framing;
} side;

static unsigned char frame[QL_FRAME_LIMIT];

static void ignore(void *carrier) {
    (void)carrier;
}

static side new_side(void) {
    return (side){.connection = ql_connection_new(ignore, frame)};
}

static void free_side(side *end) {
    ql_connection_lose(end->connection, "over");
    ql_connection_free(end->connection);
}

static size_t write_frame(side *end) {
    return ql_frame_write(&end->framing, end->connection, QL_SECOND, false, frame);
}

static const char *read_frame(side *end, const void *data, size_t size) {
    return ql_frame_parse(&end->framing, end->connection, data, size);
}

static void the_bytes_are_as_documented(void **state) {
    (void)state;
    ql_wire_greeting_write((ql_wire_greeting){0x0102, 0x0304}, frame);
    assert_memory_equal(frame, "QUADLINK\2\1\0\0\4\3\0\0\0\0\0\0", QL_WIRE_GREETING_SIZE);
    ql_wire_greeting later;
    assert_true(ql_wire_greeting_read(frame, 100, &later) && later.version == 0x0102 && later.id == 0x0304);
    assert_false(ql_wire_greeting_read(frame, QL_WIRE_GREETING_SIZE - 1, &later));

    side end = new_side();
    end.framing = (ql_framing){.sent = 5, .received = 6};
    ql_stream *stream = open_stream(end.connection, 7);
    assert_ok(ql_stream_send(stream, patterned(2)));
    ql_stream_free(stream);
    static const char wanted[] = "\5\0\0\0\0\0\0\0\6\0\0\0\0\0\0\0\0\xca\x9a\x3b\0\0\0\0"
                                 "\7\0\0\0\0\0\0\0\2\0\0\0\0\0\0\0\2\3"
                                 "\7\0\0\0\0\0\0\0\0\0\0\0\xff\xff\xff\xff";
    assert_int_equal(write_frame(&end), sizeof wanted - 1);
    assert_memory_equal(frame, wanted, sizeof wanted - 1);
    free_side(&end);
}

static void streams_take_turns_within_their_credit(void **state) {
    (void)state;
    side from = new_side(), to = new_side();
    ql_stream *bulk = open_stream(from.connection, 1), *brief = open_stream(from.connection, 2);
    assert_ok(ql_stream_send(bulk, patterned(6 << 20)));
    assert_ok(ql_stream_send(brief, patterned(1)));
    int count = 0;
    for (size_t size; (size = write_frame(&from)); count++) {
        assert_null(read_frame(&to, frame, size));
        assert_int_equal(ql_connection_stream(to.connection, 2)->inbox.first != NULL, count >= 1);
    }
    assert_int_equal(count, 64);
    assert_null(read_frame(&from, frame, write_frame(&to)));
    assert_int_equal(write_frame(&from), QL_FRAME_LIMIT);
    assert_int_equal(write_frame(&from), QL_FRAME_LIMIT);
    assert_string_equal(read_frame(&to, frame, QL_FRAME_LIMIT), "a frame was lost");
    ql_stream_free(bulk);
    ql_stream_free(brief);
    free_side(&from);
    free_side(&to);
}

/* A first frame with two records of one byte each. */
static ql_writer two_records(uint32_t first_remaining, uint32_t second_remaining) {
    ql_writer out = {0};
    ql_put_raw(&out, (uint64_t[]){0, 0, 1}, 24);
    for (int record = 0; record < 2; record++) {
        ql_put_u64(&out, 1);
        ql_put_u32(&out, 1);
        ql_put_u32(&out, record ? second_remaining : first_remaining);
        ql_put_u8(&out, 0);
    }
    return out;
}

static void an_announced_size_reserves_nothing_and_must_be_kept(void **state) {
    (void)state;
    const uint32_t limit = QL_MESSAGE_LIMIT;
    const uint32_t cases[][2] = {{limit - 1, limit - 2}, {limit, limit - 1}, {5, 5}, {5, 0}, {0, UINT32_MAX}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        side end = new_side();
        ql_writer bytes = two_records(cases[i][0], cases[i][1]);
        assert_int_equal(read_frame(&end, bytes.data, bytes.size) == NULL, i == 0);
        assert_true(ql_connection_stream(end.connection, 1)->room <= 4);
        ql_writer_free(&bytes);
        free_side(&end);
    }
}

static void a_frame_that_is_cut_inside_a_record_is_damaged(void **state) {
    (void)state;
    ql_writer bytes = two_records(1, 0);
    for (size_t size = 0; size <= bytes.size; size++) {
        side end = new_side();
        assert_int_equal(read_frame(&end, bytes.data, size) == NULL, size == 24 || size == 41 || size == 58);
        free_side(&end);
    }
    ql_writer_free(&bytes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_bytes_are_as_documented),
        cmocka_unit_test(streams_take_turns_within_their_credit),
        cmocka_unit_test(an_announced_size_reserves_nothing_and_must_be_kept),
        cmocka_unit_test(a_frame_that_is_cut_inside_a_record_is_damaged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
