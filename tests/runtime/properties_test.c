/* Frames carry any messages on any streams, however sending and carrying interleave. */
#include "support/property.h"
#include "testbed.h"

#include "net/frame.h"

#include <string.h>

enum { SIDES = 2, STREAMS = 3, STEPS = 40 };

typedef struct {
    ql_connection *connection;
    ql_framing framing;
    ql_stream *streams[STREAMS];
    size_t sizes[STREAMS][STEPS]; /* of the messages that it has sent */
    int counts[STREAMS];
} side;

static void ignore(void *carrier) {
    (void)carrier;
}

/* False if there was nothing to say. */
static bool carry_frame(side *from, side *to, bool ping) {
    static unsigned char frame[QL_FRAME_LIMIT];
    size_t size = ql_frame_write(&from->framing, from->connection, QL_SECOND, ping, frame);
    if (size)
        assert_null(ql_frame_parse(&to->framing, to->connection, frame, size));
    return size > 0;
}

static void send_some(dice *rolls, side *from) {
    int stream = roll_between(rolls, 0, STREAMS - 1);
    /* The hard cases leave a frame with about a record's header to spare. */
    size_t size = (size_t)(roll_one_in(rolls, 4) ? QL_FRAME_LIMIT - roll_between(rolls, 0, 80)
                                                 : roll_size(rolls, 0, 3 * QL_FRAME_LIMIT));
    from->sizes[stream][from->counts[stream]++] = size;
    assert_ok(ql_stream_send(from->streams[stream], patterned(size)));
}

static void assert_all_arrived(const side *from, const side *to) {
    for (int stream = 0; stream < STREAMS; stream++) {
        ql_message_queue *inbox = &to->streams[stream]->inbox;
        for (int i = 0; i < from->counts[stream]; i++) {
            assert_non_null(inbox->first);
            ql_message *found = ql_queued_unwrap(ql_message_queue_take(inbox));
            ql_message *wanted = patterned(from->sizes[stream][i]);
            assert_int_equal(ql_message_size(found), ql_message_size(wanted));
            assert_true(memcmp(ql_message_data(found), ql_message_data(wanted), ql_message_size(found)) == 0);
            ql_message_free(found);
            ql_message_free(wanted);
        }
        assert_null(inbox->first);
    }
}

static void messages_arrive_whole_and_in_order(dice *rolls) {
    side sides[SIDES] = {0};
    for (side *end = sides; end < sides + SIDES; end++) {
        end->connection = ql_connection_new(ignore, end);
        for (int stream = 0; stream < STREAMS; stream++)
            end->streams[stream] = open_stream(end->connection, (uint64_t)stream + 1);
    }
    for (int step = 0; step < STEPS; step++) {
        int from = roll_between(rolls, 0, 1);
        if (roll_one_in(rolls, 2))
            send_some(rolls, &sides[from]);
        else
            carry_frame(&sides[from], &sides[!from], roll_one_in(rolls, 4));
    }
    while (carry_frame(&sides[0], &sides[1], false) || carry_frame(&sides[1], &sides[0], false))
        continue;
    assert_all_arrived(&sides[0], &sides[1]);
    assert_all_arrived(&sides[1], &sides[0]);
    for (side *end = sides; end < sides + SIDES; end++) {
        for (int stream = 0; stream < STREAMS; stream++)
            ql_stream_free(end->streams[stream]);
        ql_connection_lose(end->connection, "over");
        ql_connection_free(end->connection);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {property_test(messages_arrive_whole_and_in_order, 60)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
