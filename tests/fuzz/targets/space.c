/* The messages of a shared object space. The input is a row of them, each after a byte that gives its length.
 * The root reads each as a call of one of two hosts, by turns, and a host reads it as an answer. */
#include "harness.h"

#include <quadlink/internal/shared_space.h>

static void hear_answer(void *remote, const void *start, size_t start_size, const void *rest,
                        size_t rest_size) {
    ql_writer message = {0};
    ql_put_raw(&message, start, start_size);
    ql_put_raw(&message, rest, rest_size);
    CHECK_OK(ql_remote_space_hear(remote, message.data, message.size));
    ql_writer_free(&message);
}

static bool run(ql_reader input) {
    ql_object_space *space = ql_shared_space_new(), *remote = ql_remote_space_new(NULL, NULL);
    CHECK(space && remote);
    ql_space_client *clients[] = {ql_space_client_new(space, hear_answer, remote),
                                  ql_space_client_new(space, hear_answer, remote)};
    CHECK(clients[0] && clients[1]);
    bool sound = true;
    for (int turn = 0; sound && ql_reader_left(&input) > 0; turn = !turn) {
        size_t size = ql_get_u8(&input);
        const void *message = ql_get_raw(&input, size);
        if (message)
            (void)accepted(ql_remote_space_hear(remote, message, size));
        sound = message && accepted(ql_space_client_hear(clients[turn], message, size));
    }
    ql_space_client_free(clients[0]);
    ql_space_client_free(clients[1]);
    ql_shared_space_free(remote);
    ql_shared_space_free(space);
    return sound;
}

const fuzz_target fuzz_space = {.name = "space", .run = run};
