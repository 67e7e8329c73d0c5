/* A byte that chooses one of the formats below the cluster's messages, and then bytes in that format. What is
 * read must be written again as it came. targets/cluster.c has the messages themselves. */
#include "harness.h"

#include "launch/children/records.h"
#include "launch/orders.h"
#include "net/connection.h"
#include "net/frame.h"
#include "net/note.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* ---- Frames, each after a byte with its size ---- */

enum { STREAMS = 3 };

typedef struct {
    ql_connection *connection;
    ql_framing framing;
    ql_stream *streams[STREAMS];
} side;

static void ignore(void *carrier) {
    (void)carrier;
}

static void open_side(side *end) {
    *end = (side){.connection = ql_connection_new(ignore, end)};
    CHECK(end->connection);
    for (int i = 0; i < STREAMS; i++)
        CHECK_OK(ql_stream_open(end->connection, (uint64_t)i, &end->streams[i]));
}

static void close_side(side *end) {
    for (int i = 0; i < STREAMS; i++)
        ql_stream_free(end->streams[i]);
    ql_connection_lose(end->connection, "over");
    ql_connection_free(end->connection);
}

/* Passes the messages that have arrived on to another host. */
static void check_relaying(const side *source) {
    static unsigned char frame[QL_FRAME_LIMIT];
    side from, to;
    open_side(&from);
    open_side(&to);
    for (int i = 0; i < STREAMS; i++)
        for (const ql_queued_message *queued = source->streams[i]->inbox.first; queued; queued = queued->next)
            CHECK_OK(ql_stream_post(from.streams[i], ql_queued_lent(queued->data, queued->size, source)));
    for (size_t size; (size = ql_frame_write(&from.framing, from.connection, QL_SECOND, false, frame)) > 0;)
        CHECK(!ql_frame_parse(&to.framing, to.connection, frame, size));
    for (int i = 0; i < STREAMS; i++) {
        const ql_queued_message *sent = source->streams[i]->inbox.first,
                                *arrived = to.streams[i]->inbox.first;
        for (; sent && arrived; sent = sent->next, arrived = arrived->next)
            CHECK(sent->size == arrived->size &&
                  (!sent->size || memcmp(sent->data, arrived->data, sent->size) == 0));
        CHECK(!sent && !arrived);
    }
    close_side(&from);
    close_side(&to);
}

static bool read_frames(ql_reader input) {
    static unsigned char answer[QL_FRAME_LIMIT];
    side end;
    open_side(&end);
    /* One stream has ended here already, as may happen while frames are on their way. */
    ql_stream *ended = NULL;
    CHECK_OK(ql_stream_open(end.connection, STREAMS, &ended));
    ql_stream_free(ended);
    const char *fate = NULL;
    while (!fate && ql_reader_left(&input) > 0) {
        size_t size = ql_get_u8(&input);
        size = size < ql_reader_left(&input) ? size : ql_reader_left(&input);
        fate = ql_frame_parse(&end.framing, end.connection, ql_get_raw(&input, size), size);
        ql_frame_write(&end.framing, end.connection, QL_SECOND, true, answer);
    }
    check_relaying(&end);
    close_side(&end);
    return !fate;
}

/* ---- The rest ---- */

static bool read_greeting(ql_reader input) {
    ql_wire_greeting greeting;
    if (!ql_wire_greeting_read(input.at, ql_reader_left(&input), &greeting))
        return ql_is_farewell(input.at, ql_reader_left(&input));
    unsigned char again[QL_WIRE_GREETING_SIZE];
    ql_wire_greeting_write(greeting, again);
    CHECK(memcmp(again, input.at, sizeof again) == 0);
    return true;
}

static bool read_note(ql_reader input) {
    ql_note note;
    if (!ql_note_decode(input.at, ql_reader_left(&input), &note))
        return false;
    ql_message *again = ql_note_encode(note);
    CHECK(ql_message_size(again) == ql_reader_left(&input) &&
          memcmp(ql_message_data(again), input.at, ql_message_size(again)) == 0);
    ql_message_free(again);
    return true;
}

static bool copy_orders(ql_reader bytes, ql_writer *copy) {
    write_file("orders", bytes);
    int descriptor = open("orders", O_RDONLY | O_CLOEXEC);
    CHECK(descriptor >= 0);
    ql_orders orders;
    bool used = accepted(ql_orders_read(descriptor, &orders));
    if (used)
        CHECK_OK(ql_orders_encode(&orders, copy));
    ql_orders_clear(&orders);
    close(descriptor);
    return used;
}

static bool read_orders(ql_reader input) {
    ql_writer first = {0}, second = {0};
    bool used = copy_orders(input, &first);
    CHECK(!used || (copy_orders(contents_of(&first), &second) && same_bytes(&first, &second)));
    ql_writer_free(&first);
    ql_writer_free(&second);
    return used;
}

static void list_record(ql_record_kind kind, const char *text, size_t size, void *list) {
    CHECK(!memchr(text, '\n', size));
    ql_put_u8(list, (uint8_t)kind);
    ql_put_bytes(list, text, size);
}

static ql_writer list_records(ql_reader input, size_t piece) {
    ql_writer list = {0};
    ql_record_reader reader = {.found = list_record, .context = &list};
    for (size_t left; (left = ql_reader_left(&input)) > 0;) {
        size_t size = left < piece ? left : piece;
        ql_record_reader_feed(&reader, ql_get_raw(&input, size), size);
    }
    ql_record_reader_end(&reader);
    return list;
}

/* What a started host prints must not depend on how the pipe cuts it up. */
static bool read_records(ql_reader input) {
    ql_writer whole = list_records(input, SIZE_MAX), pieces = list_records(input, 3);
    CHECK(same_bytes(&whole, &pieces));
    ql_writer_free(&whole);
    ql_writer_free(&pieces);
    return true;
}

static bool read_key(ql_reader input) {
    write_file("key", input);
    CHECK(chmod("key", 0600) == 0);
    ql_key key, again;
    if (!accepted(ql_key_read("key", &key)))
        return false;
    CHECK(ql_key_write(&key, "again") == QL_OK && ql_key_read("again", &again) == QL_OK);
    CHECK(strcmp(key.secret_key, again.secret_key) == 0);
    return true;
}

static bool run(ql_reader input) {
    static bool (*const formats[])(ql_reader) = {read_frames, read_greeting, read_note,
                                                 read_orders, read_records,  read_key};
    size_t choice = ql_get_u8(&input) % (sizeof formats / sizeof *formats);
    return formats[choice](input);
}

const fuzz_target fuzz_wire = {"wire", run, .is_text = false};
