/* bench_links ROUNDS MESSAGES [MPI COMMAND...]: each measurement forks a listener, which checks every
 * message, and a dialler, which keeps the time. The command prints the seconds of Open MPI's round trip. */
#include <quadlink/internal/net.h>

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zmq.h>

enum {
    SMALL = 64,
    LARGE = 256 << 10,
    ADDRESS_SIZE = 128,
    MOST_ROUNDS = 99,
    CAPACITY = 16,
    SMALL_CAPACITY = 1000
};

typedef enum {
    ECHO,         /* each message comes back */
    CONFIRMED,    /* each is confirmed before the next leaves, as on any link */
    STREAMED,     /* only the last is confirmed, and a link is buffered */
    BUFFERED_ECHO /* as ECHO, on a buffered link */
} pattern;

/* Left to itself, the kernel may put both hosts' threads on one core, which never happens between machines.
 */
typedef enum { ANY_CORE, OWN_CORE } placement;

typedef struct {
    pattern how;
    size_t size;
    int count; /* after one message that warms the connection */
    ql_key key;
    int addresses[2], results[2]; /* pipes */
    bool listens;
    unsigned char *buffer;
} trial;

static void require(bool holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "bench_links: %s failed. %s\n", what, ql_error_text());
        exit(1);
    }
}

static bool echoes(const trial *test) {
    return test->how == ECHO || test->how == BUFFERED_ECHO;
}

static bool is_answered(const trial *test, int index) {
    return test->how != STREAMED || index == 0 || index == test->count;
}

/* How many messages a sender may be ahead, so that it does not just fill memory. */
static int capacity(const trial *test) {
    return test->size == SMALL ? SMALL_CAPACITY : CAPACITY;
}

static void publish(const trial *test, const char *text) {
    char address[ADDRESS_SIZE] = "";
    snprintf(address, sizeof address, "%s", text);
    require(write(test->addresses[1], address, sizeof address) == sizeof address, "publishing the address");
}

static void learn(const trial *test, char address[ADDRESS_SIZE]) {
    require(read(test->addresses[0], address, ADDRESS_SIZE) == ADDRESS_SIZE, "learning the address");
}

static void stamp(const trial *test, int index) {
    test->buffer[0] = test->buffer[test->size - 1] = (unsigned char)index;
}

static void check(const trial *test, size_t size, int index) {
    require(size == test->size && test->buffer[0] == (unsigned char)index &&
                test->buffer[size - 1] == (unsigned char)index,
            "the check of a message");
}

static void report(const trial *test, ql_time started_at) {
    double seconds = (double)(ql_now() - started_at) / QL_SECOND / test->count;
    require(test->listens || write(test->results[1], &seconds, sizeof seconds) == sizeof seconds,
            "reporting");
}

/* ---- Quadlink ---- */

static void talk_on_link(const trial *test, ql_channel *in, ql_channel *out) {
    ql_time started_at = 0;
    for (int index = 0; index <= test->count; index++) {
        for (int leg = 0; leg < (echoes(test) ? 2 : 1); leg++) {
            size_t size;
            if (test->listens == leg) {
                stamp(test, index);
                require(ql_send(out, test->buffer, test->size, QL_FOREVER) == QL_OK, "a send");
            } else {
                stamp(test, index + 1);
                require(ql_receive(in, test->buffer, test->size, &size, QL_FOREVER) == QL_OK, "a receive");
                check(test, size, index);
            }
        }
        if (test->how == STREAMED && is_answered(test, index))
            require((test->listens ? ql_send(out, NULL, 0, QL_FOREVER)
                                   : ql_receive(in, NULL, 0, NULL, QL_FOREVER)) == QL_OK,
                    "an answer");
        started_at = index ? started_at : ql_now();
    }
    report(test, started_at);
}

static void host(void *arg) {
    const trial *test = arg;
    ql_exchange *exchange;
    ql_connection *connection;
    require(ql_exchange_open(&test->key, 30 * QL_SECOND, &exchange) == QL_OK, "opening");
    if (test->listens) {
        require(ql_exchange_listen(exchange, "tcp://127.0.0.1:*") == QL_OK, "listening");
        publish(test, ql_exchange_addresses(exchange));
        require(ql_exchange_accept(exchange, QL_FOREVER, &connection) == QL_OK, "accepting");
    } else {
        char address[ADDRESS_SIZE];
        learn(test, address);
        require(ql_exchange_dial(exchange, address, 0, QL_FOREVER, &connection) == QL_OK, "dialling");
    }
    ql_link *end = ql_link_new();
    ql_stream *stream;
    ql_bridge *bridge = NULL;
    require(end && ql_stream_open(connection, 1, &stream) == QL_OK &&
                ql_bridge_open(end, stream, NULL, NULL, &bridge) == QL_OK,
            "bridging");
    if (test->how == STREAMED || test->how == BUFFERED_ECHO)
        require(ql_link_buffer_output(end, QL_PAIR_USER, (size_t)capacity(test)) == QL_OK, "buffering");
    talk_on_link(test, ql_link_input(end, QL_PAIR_USER), ql_link_output(end, QL_PAIR_USER));
    ql_bridge_free(bridge);
    ql_link_free(end);
    ql_connection_free(connection);
    ql_exchange_close(exchange);
}

static void ours(trial *test) {
    require(ql_run(host, test, &(ql_settings){.threads = 1}) == QL_OK, "the run");
}

/* ---- Bare ZeroMQ ---- */

static void *connect_bare(const trial *test, void *context) {
    void *socket = zmq_socket(context, ZMQ_DEALER);
    char address[ADDRESS_SIZE];
    zmq_setsockopt(socket, ZMQ_CURVE_SECRETKEY, test->key.secret_key, sizeof test->key.secret_key);
    if (test->listens) {
        zmq_setsockopt(socket, ZMQ_CURVE_SERVER, &(int){1}, sizeof(int));
        require(zmq_bind(socket, "tcp://127.0.0.1:*") == 0, "binding");
        zmq_getsockopt(socket, ZMQ_LAST_ENDPOINT, address, &(size_t){sizeof address});
        publish(test, address);
    } else {
        zmq_setsockopt(socket, ZMQ_CURVE_PUBLICKEY, test->key.public_key, sizeof test->key.public_key);
        zmq_setsockopt(socket, ZMQ_CURVE_SERVERKEY, test->key.public_key, sizeof test->key.public_key);
        zmq_setsockopt(socket, ZMQ_SNDHWM, &(int){capacity(test)}, sizeof(int));
        learn(test, address);
        require(zmq_connect(socket, address) == 0, "connecting");
    }
    return socket;
}

static void bare(trial *test) {
    void *context = zmq_ctx_new(), *socket = connect_bare(test, context);
    ql_time started_at = 0;
    for (int index = 0; index <= test->count; index++) {
        bool answered = is_answered(test, index);
        size_t answer = echoes(test) ? test->size : 0;
        if (test->listens) {
            check(test, (size_t)zmq_recv(socket, test->buffer, test->size, 0), index);
            require(!answered || zmq_send(socket, test->buffer, answer, 0) >= 0, "an answer");
        } else {
            stamp(test, index);
            require(zmq_send(socket, test->buffer, test->size, 0) >= 0, "a send");
            require(!answered || zmq_recv(socket, test->buffer, test->size, 0) == (int)answer, "an answer");
        }
        started_at = index ? started_at : ql_now();
    }
    report(test, started_at);
    zmq_close(socket);
    zmq_ctx_term(context);
}

/* ---- Comparing ---- */

static void confine_to_core(int index) {
    cpu_set_t cores;
    require(sched_getaffinity(0, sizeof cores, &cores) == 0, "listing the cores");
    index %= CPU_COUNT(&cores);
    for (size_t core = 0; core < CPU_SETSIZE; core++)
        if (CPU_ISSET(core, &cores) && index-- != 0)
            CPU_CLR(core, &cores);
    require(sched_setaffinity(0, sizeof cores, &cores) == 0, "choosing a core");
}

/* Seconds for each message. */
static double measure(void (*side)(trial *), placement where, pattern how, size_t size, int count) {
    trial test = {.how = how, .size = size, .count = count, .buffer = calloc(1, size)};
    require(test.buffer && ql_key_generate(&test.key) == QL_OK && pipe(test.addresses) == 0 &&
                pipe(test.results) == 0,
            "preparing");
    for (int role = 0; role < 2; role++) {
        pid_t child = fork();
        require(child >= 0, "forking");
        if (child == 0) {
            alarm(120); /* its partner may have failed */
            test.listens = role;
            if (where == OWN_CORE)
                confine_to_core(role);
            side(&test);
            _exit(0);
        }
    }
    for (int status; wait(&status) > 0;)
        require(status == 0, "a host");
    double seconds;
    require(read(test.results[0], &seconds, sizeof seconds) == sizeof seconds, "collecting");
    for (int end = 0; end < 2; end++) {
        close(test.addresses[end]);
        close(test.results[end]);
    }
    free(test.buffer);
    return seconds;
}

/* The number that the command prints. */
static double measure_command(char **command) {
    int output[2], status;
    require(pipe(output) == 0, "preparing");
    pid_t child = fork();
    require(child >= 0, "forking");
    if (child == 0) {
        dup2(output[1], STDOUT_FILENO);
        execvp(command[0], command);
        _exit(1);
    }
    close(output[1]);
    char text[64] = "";
    require(wait(&status) == child && status == 0 && read(output[0], text, sizeof text - 1) > 0, command[0]);
    close(output[0]);
    return strtod(text, NULL);
}

typedef struct {
    double ratio, ours, peer;
} sample;

static int by_ratio(const void *a, const void *b) {
    double left = ((const sample *)a)->ratio, right = ((const sample *)b)->ratio;
    return (left > right) - (left < right);
}

static void print(const char *what, const char *peer, const char *unit, sample *samples, int rounds) {
    qsort(samples, (size_t)rounds, sizeof *samples, by_ratio);
    const sample *median = &samples[rounds / 2];
    printf("  %-54s %.2f times %s's (%.2f to %.2f over %d rounds; %.0f against %.0f %s)\n", what,
           median->ratio, peer, samples[0].ratio, samples[rounds - 1].ratio, rounds, median->ours,
           median->peer, unit);
}

static sample compare(double our_figure, double peer_figure) {
    return (sample){our_figure / peer_figure, our_figure, peer_figure};
}

typedef struct {
    const char *what;
    pattern how;
    size_t size;
    double share; /* of MESSAGES */
} row;

static const row rows[] = {{"round trip of 64 bytes:", ECHO, SMALL, 1},
                           {"the same on a buffered link:", BUFFERED_ECHO, SMALL, 1},
                           {"throughput at 256 KiB, where both await each message:", CONFIRMED, LARGE, 0.25},
                           {"throughput at 256 KiB, buffered against streaming:", STREAMED, LARGE, 0.25},
                           {"throughput at 64 bytes, buffered against streaming:", STREAMED, SMALL, 20}};

static bool is_trip(const row *work) {
    return work->how == ECHO || work->how == BUFFERED_ECHO;
}

/* Microseconds for a round trip, and otherwise MB/s. */
static double figure(void (*side)(trial *), placement where, const row *work, int messages) {
    double seconds = measure(side, where, work->how, work->size, (int)(messages * work->share));
    return is_trip(work) ? 1e6 * seconds : (double)work->size / 1e6 / seconds;
}

/* `mpi_command` may be NULL. */
static void compare_all(placement where, int rounds, int messages, char **mpi_command) {
    sample samples[MOST_ROUNDS];
    for (const row *work = rows; work < rows + sizeof rows / sizeof *rows; work++) {
        for (int round = 0; round < rounds; round++)
            samples[round] =
                compare(figure(ours, where, work, messages), figure(bare, where, work, messages));
        print(work->what, "bare ZeroMQ", is_trip(work) ? "microseconds" : "MB/s", samples, rounds);
    }
    if (!mpi_command)
        return;
    for (int round = 0; round < rounds; round++)
        samples[round] = compare(figure(ours, where, rows, messages), 1e6 * measure_command(mpi_command));
    print("round trip, where the peer polls and does not encrypt:", "Open MPI", "microseconds", samples,
          rounds);
}

int main(int count, char **arguments) {
    int rounds = count >= 3 ? (int)strtol(arguments[1], NULL, 10) : 0;
    int messages = count >= 3 ? (int)strtol(arguments[2], NULL, 10) : 0;
    require(rounds >= 1 && rounds <= MOST_ROUNDS && messages >= 4, "reading ROUNDS and MESSAGES");
    setlinebuf(stdout);
    puts("With the hosts' threads wherever the kernel puts them:");
    compare_all(ANY_CORE, rounds, messages, count > 3 ? arguments + 3 : NULL);
    puts("With each host confined to a core of its own:");
    compare_all(OWN_CORE, rounds, messages, NULL);
    return 0;
}
