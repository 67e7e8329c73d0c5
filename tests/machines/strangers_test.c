/* Callers without the key get nothing from a run, and do it no harm. */
#include "runs.h"

#include <quadlink/internal/net.h>

#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zmq.h>

static program *start_open_run(void) {
    quadlink("keygen", "lab.key");
    return start_run(FUNCTION_JOB, WORDS(RUN, OPEN, "--ssh", "lab1", "--topology", "tree:4"), NULL);
}

static void check_undisturbed(program *root) {
    await_work(host_on("lab1"));
    interrupt_run(root);
    assert_null(strstr(root->err, "joined"));
    assert_int_equal(count_working_hosts(), 2);
    check_stopped_run(0);
}

static void use_keys(void *caller, const char *server_key, const ql_key *own) {
    size_t size = sizeof own->public_key;
    assert_int_equal(zmq_setsockopt(caller, ZMQ_CURVE_SERVERKEY, server_key, size), 0);
    assert_int_equal(zmq_setsockopt(caller, ZMQ_CURVE_PUBLICKEY, own->public_key, size), 0);
    assert_int_equal(zmq_setsockopt(caller, ZMQ_CURVE_SECRETKEY, own->secret_key, size), 0);
}

/* Says something to the root, and waits for a message or for the line to drop. NULL: no encryption. */
static bool gets_an_answer(const char *server_key, const ql_key *own) {
    void *context = zmq_ctx_new();
    zmq_ctx_set(context, ZMQ_BLOCKY, false);
    void *caller = zmq_socket(context, ZMQ_DEALER), *monitor = zmq_socket(context, ZMQ_PAIR);
    if (server_key)
        use_keys(caller, server_key, own);
    assert_int_equal(zmq_socket_monitor(caller, "inproc://drops", ZMQ_EVENT_DISCONNECTED), 0);
    assert_int_equal(zmq_connect(monitor, "inproc://drops"), 0);
    assert_int_equal(zmq_connect(caller, LAB_ADDRESS), 0);
    (void)zmq_send(caller, "hello", 5, ZMQ_DONTWAIT); /* fails if the line has dropped already */
    zmq_pollitem_t news[] = {{.socket = caller, .events = ZMQ_POLLIN},
                             {.socket = monitor, .events = ZMQ_POLLIN}};
    assert_true(zmq_poll(news, 2, 4000L * AT_ONCE_S) > 0);
    bool answered = zmq_poll(news, 1, 0) > 0;
    zmq_socket_monitor(caller, NULL, 0);
    zmq_close(caller);
    zmq_close(monitor);
    zmq_ctx_term(context);
    return answered;
}

static void only_the_whole_key_gets_an_answer(void **state) {
    (void)state;
    program *root = start_open_run();
    ql_key right, wrong;
    assert_ok(ql_key_read("lab.key", &right));
    quadlink("keygen", "other.key");
    assert_ok(ql_key_read("other.key", &wrong));
    ql_key public_half = wrong;
    memcpy(public_half.public_key, right.public_key, sizeof right.public_key);

    assert_false(gets_an_answer(NULL, NULL));
    assert_false(gets_an_answer(wrong.public_key, &wrong));
    assert_false(gets_an_answer(right.public_key, &wrong));
    assert_false(gets_an_answer(right.public_key, &public_half));
    assert_true(gets_an_answer(right.public_key, &right));
    assert_contains(finish(start_on("lab2", WORDS("join", LAB_ADDRESS, "--key", "other.key")), 2)->err,
                    "wrong key");
    check_undisturbed(root);
}

static int call_root(void) {
    struct addrinfo *root;
    assert_int_equal(getaddrinfo("lab0", LAB_PORT, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &root), 0);
    int line = socket(root->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    assert_int_equal(connect(line, root->ai_addr, root->ai_addrlen), 0);
    freeaddrinfo(root);
    return line;
}

static void random_bytes_at_the_port_change_nothing(void **state) {
    (void)state;
    enum { CALLS = 300, HELD_OPEN = 30, MOST_BYTES = 5000 };
    /* Noise that follows some of a true ZMTP greeting gets further than noise alone. */
    static const char greeting[64] = "\xff\0\0\0\0\0\0\0\1\x7f\3\1CURVE";
    program *root = start_open_run();
    int held[HELD_OPEN];
    unsigned seed = 1;
    for (int call = 0; call < CALLS; call++) {
        char noise[MOST_BYTES];
        for (size_t i = 0; i < sizeof noise; i++)
            noise[i] = (char)rand_r(&seed);
        memcpy(noise, greeting, call % 3 == 0 ? sizeof greeting : call % 3 == 1 ? 10 : 0);
        int line = call_root();
        size_t size = (size_t)rand_r(&seed) % (call % 2 ? sizeof noise : sizeof greeting);
        assert_int_equal(send(line, noise, size, MSG_NOSIGNAL), size);
        if (call < HELD_OPEN)
            held[call] = line;
        else
            close(line);
    }
    check_undisturbed(root);
    for (int i = 0; i < HELD_OPEN; i++)
        close(held[i]);
}

int main(int argc, char **argv) {
    (void)argc;
    enter_lab("with-machines", argv);
    const struct CMUnitTest tests[] = {
        lab_test(only_the_whole_key_gets_an_answer),
        lab_test(random_bytes_at_the_port_change_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
