/* What only a real network has: addresses, strangers, and hosts that are killed or stopped. All traffic stays
 * on loopback. With two arguments this program is such a host. */
#include "testbed.h"

#include "net/frame.h"

#include <quadlink/internal/procfs.h>

#include <arpa/inet.h>
#include <dirent.h>
#include <fcntl.h>
#include <netdb.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zmq.h>

#define PATIENT (60 * QL_SECOND)
#define IMPATIENT (500 * QL_MILLISECOND)

static void check_traffic(ql_connection *from, ql_connection *to, uint64_t number) {
    ql_stream *out = open_stream(from, number), *in = open_stream(to, number);
    expect_ok(ql_stream_send(out, patterned(1000)));
    expect_arrival(in, 1000);
    ql_stream_free(out);
    ql_stream_free(in);
}

static int port_of(const ql_exchange *exchange) {
    return (int)strtol(strrchr(ql_exchange_addresses(exchange), ':') + 1, NULL, 10);
}

/* ---- Addresses ---- */

static void bad_addresses_are_explained(void *unused) {
    (void)unused;
    testbed bed = testbed_chain(1, NULL, PATIENT);
    ql_exchange *other = bed.hosts[1] = testbed_exchange(&bed, PATIENT);
    const char *malformed[] = {"localhost:5", "tcp://localhost", "tcp://:5",   "tcp://localhost:65536",
                               "tcp://::1:5", "tcp://[]:5",      "tcp://a:5x", "tcp://a:"};
    for (size_t i = 0; i < sizeof malformed / sizeof *malformed; i++) {
        expect_failure(ql_exchange_listen(other, malformed[i]), QL_INVALID, "write tcp://HOST:PORT");
        expect_failure(ql_exchange_dial(other, malformed[i], 0, QL_FOREVER, bed.dialled), QL_INVALID,
                       malformed[i]);
    }
    /* A name with an empty label fails before any name server is asked. */
    expect_failure(ql_exchange_listen(other, "tcp://no..name:5"), QL_INVALID,
                   "\"no..name\" does not resolve");
    expect_failure(ql_exchange_dial(other, "tcp://no..name:5", 0, QL_FOREVER, bed.dialled), QL_SYSTEM,
                   "\"no..name\" does not resolve");
    expect_failure(ql_exchange_dial(other, LOOPBACK, 0, QL_FOREVER, bed.dialled), QL_INVALID,
                   "name the host and the port");
    expect_failure(ql_exchange_listen(other, ql_exchange_addresses(bed.hosts[0])), QL_SYSTEM,
                   "the port is in use");
    expect_failure(ql_exchange_listen(bed.hosts[0], LOOPBACK), QL_MISUSE, "listens already");
    testbed_free(&bed);
}

static void names_and_ipv6_are_understood(void *unused) {
    (void)unused;
    const char *hosts[] = {"localhost", "[::1]"};
    for (int i = 0; i < 2; i++) {
        testbed bed = testbed_chain(1, NULL, PATIENT);
        ql_exchange *listener = bed.hosts[1] = testbed_exchange(&bed, PATIENT);
        char address[80];
        snprintf(address, sizeof address, "tcp://%s:*", hosts[i]);
        if (ql_exchange_listen(listener, address) == QL_OK) {
            snprintf(address, sizeof address, "tcp://no..name:5 tcp://%s:%d", hosts[i], port_of(listener));
            expect_ok(ql_exchange_dial(bed.hosts[0], address, 0, QL_FOREVER, bed.dialled));
            expect_ok(ql_exchange_accept(listener, QL_FOREVER, bed.accepted));
            check_traffic(bed.dialled[0], bed.accepted[0], 1);
        } else {
            expect(i == 1 || !gethostbyname(hosts[i])); /* a minimal system has no /etc/hosts */
            printf("%s is left out: %s\n", hosts[i], ql_error_text());
        }
        testbed_free(&bed);
    }
}

typedef struct {
    testbed bed;
    char address[80];
} appointment;

static void dial_early(void *arg) {
    appointment *date = arg;
    expect_ok(ql_exchange_dial(date->bed.hosts[1], date->address, 0, ql_after(PATIENT), date->bed.dialled));
}

/* A socket that is bound but does not listen keeps the port ours, and refuses calls. */
static void a_dial_waits_for_its_listener(void *unused) {
    (void)unused;
    int holder = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_in place = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    expect(setsockopt(holder, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
           bind(holder, (struct sockaddr *)&place, sizeof place) == 0 &&
           getsockname(holder, (struct sockaddr *)&place, &(socklen_t){sizeof place}) == 0);
    appointment date = {.bed = testbed_chain(0, NULL, PATIENT)};
    snprintf(date.address, sizeof date.address, "tcp://127.0.0.1:%d", ntohs(place.sin_port));
    for (int host = 0; host < 2; host++)
        date.bed.hosts[host] = testbed_exchange(&date.bed, PATIENT);
    ql_group *dialler = start("dialler", dial_early, &date);
    expect_failure(
        ql_exchange_dial(date.bed.hosts[1], date.address, 0, ql_after(IMPATIENT / 2), &date.bed.dialled[1]),
        QL_TIMEOUT, "unreachable");
    expect_ok(ql_exchange_listen(date.bed.hosts[0], date.address));
    finish(dialler);
    close(holder);
    testbed_free(&date.bed);
}

/* ---- Strangers ---- */

/* Greets as a host would, until the listener hangs up or answers. True if any byte came back. */
static bool is_answered(const char *address, const char *server_key, const ql_key *own) {
    void *context = zmq_ctx_new(), *caller = zmq_socket(context, ZMQ_DEALER),
         *monitor = zmq_socket(context, ZMQ_PAIR);
    zmq_setsockopt(caller, ZMQ_LINGER, &(int){0}, sizeof(int));
    if (own) {
        zmq_setsockopt(caller, ZMQ_CURVE_SERVERKEY, server_key, sizeof own->public_key);
        zmq_setsockopt(caller, ZMQ_CURVE_PUBLICKEY, own->public_key, sizeof own->public_key);
        zmq_setsockopt(caller, ZMQ_CURVE_SECRETKEY, own->secret_key, sizeof own->secret_key);
    }
    zmq_socket_monitor(caller, "inproc://events", ZMQ_EVENT_DISCONNECTED);
    zmq_connect(monitor, "inproc://events");
    unsigned char greeting[QL_WIRE_GREETING_SIZE];
    ql_wire_greeting_write((ql_wire_greeting){QL_WIRE_VERSION, 1}, greeting);
    expect(zmq_connect(caller, address) == 0);
    zmq_send(caller, greeting, sizeof greeting, ZMQ_DONTWAIT);
    zmq_pollitem_t items[] = {{.socket = caller, .events = ZMQ_POLLIN},
                              {.socket = monitor, .events = ZMQ_POLLIN}};
    expect(zmq_poll(items, 2, 60000) > 0);
    zmq_socket_monitor(caller, NULL, 0);
    zmq_close(monitor);
    zmq_close(caller);
    zmq_ctx_term(context);
    return items[0].revents;
}

static void send_noise(int port, unsigned seed) {
    unsigned char noise[4096];
    for (size_t i = 0; i < sizeof noise; i++)
        noise[i] = (unsigned char)rand_r(&seed);
    if (seed % 2) /* past ZeroMQ's own greeting */
        memcpy(noise, (unsigned char[64]){0xff, [9] = 0x7f, 3, 0, 'C', 'U', 'R', 'V', 'E'}, 64);
    int descriptor = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_in place = {
        .sin_family = AF_INET, .sin_port = htons((uint16_t)port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    expect(connect(descriptor, (struct sockaddr *)&place, sizeof place) == 0);
    expect(send(descriptor, noise, sizeof noise, MSG_NOSIGNAL) > 0);
    close(descriptor);
}

static void strangers_get_nothing_and_disturb_nobody(void *unused) {
    (void)unused;
    testbed bed = testbed_chain(2, NULL, PATIENT), strangers = testbed_chain(1, NULL, PATIENT);
    const char *address = ql_exchange_addresses(bed.hosts[1]);
    expect(is_answered(address, bed.key.public_key, &bed.key));
    expect(!is_answered(address, NULL, NULL));
    expect(!is_answered(address, strangers.key.public_key, &strangers.key));
    expect(!is_answered(address, bed.key.public_key, &strangers.key));
    ql_key pretence = strangers.key;
    memcpy(pretence.public_key, bed.key.public_key, sizeof pretence.public_key);
    expect(!is_answered(address, bed.key.public_key, &pretence));
    expect_failure(ql_exchange_dial(strangers.hosts[0], address, 0, QL_FOREVER, strangers.dialled),
                   QL_INVALID, "wrong key");
    for (unsigned round = 0; round < 100; round++) {
        send_noise(port_of(bed.hosts[1]), round);
        check_traffic(bed.accepted[0], bed.dialled[0], round);
    }
    expect_status(ql_exchange_accept(bed.hosts[1], 0, &bed.accepted[1]), QL_TIMEOUT);
    testbed_free(&strangers);
    testbed_free(&bed);
}

/* ---- Hosts that fail ---- */

/* Dials, says that it is there, and ends once it has been dropped. */
static void be_a_host(void *arg) {
    char **arguments = arg;
    testbed bed = {0};
    expect_ok(ql_key_read(arguments[1], &bed.key));
    bed.hosts[0] = testbed_exchange(&bed, IMPATIENT);
    expect_ok(ql_exchange_dial(bed.hosts[0], arguments[2], 0, ql_after(PATIENT), bed.dialled));
    ql_stream *stream = open_stream(bed.dialled[0], 0);
    expect_ok(ql_stream_send(stream, patterned(1)));
    while (strcmp(arguments[1], "busy") == 0 && !ql_connection_down_reason(bed.dialled[0]))
        sched_yield();
    expect_down(stream, "the connection closed");
    ql_stream_free(stream);
    testbed_free(&bed);
}

static ql_stream *start_host(testbed *bed, const char *name, pid_t *child) {
    expect_ok(ql_key_write(&bed->key, name));
    const char *start = "exec " EMULATOR " \"$0\" \"$@\"",
               *program = BUILD_FOLDER "/tests/runtime_zeromq_test";
    const char *arguments[] = {"sh", "-c", start, program, name, ql_exchange_addresses(bed->hosts[0]), NULL};
    if (posix_spawn(child, "/bin/sh", NULL, NULL, (char **)arguments, environ) != 0)
        abort();
    expect_ok(ql_exchange_accept(bed->hosts[0], QL_FOREVER, bed->accepted));
    ql_stream *stream = open_stream(bed->accepted[0], 0);
    expect_arrival(stream, 1);
    return stream;
}

static void strike_a_host(void *signal_number) {
    bool kills = *(int *)signal_number == SIGKILL;
    testbed bed = testbed_chain(1, NULL, QL_FOREVER);
    pid_t child = 0;
    ql_stream *stream = start_host(&bed, kills ? "one" : "two", &child);
    kill(child, *(int *)signal_number);
    if (!kills)
        ql_exchange_set_timeout(bed.hosts[0], 2 * IMPATIENT);
    expect_down(stream, kills ? "the connection closed" : "silent for 1s");
    kill(child, SIGCONT);
    int status;
    expect(waitpid(child, &status, 0) == child && (kills || status == 0));
    ql_stream_free(stream);
    testbed_free(&bed);
}

static void a_killed_host_needs_no_timeout_and_a_stopped_one_learns_its_fate(void **state) {
    (void)state;
    run_with(strike_a_host, &(int){SIGKILL}, (ql_settings){.threads = 1});
    run_with(strike_a_host, &(int){SIGSTOP}, (ql_settings){.threads = 1});
}

/* Stops libzmq's thread alone, as want of a core would. 0 if this system does not allow it. */
static pid_t hold_network_thread(pid_t host) {
    char path[300];
    snprintf(path, sizeof path, "/proc/%d/task", host);
    DIR *threads = opendir(path);
    pid_t found = 0;
    ql_writer name = {0};
    for (const struct dirent *entry; threads && (entry = readdir(threads));) {
        snprintf(path, sizeof path, "task/%s/comm", entry->d_name);
        ql_procfs_read(host, path, &name);
        if (strstr(ql_writer_text(&name), "ZMQbg/IO"))
            found = (pid_t)strtol(entry->d_name, NULL, 10);
    }
    ql_writer_free(&name);
    if (threads)
        closedir(threads);
    bool held = found && ptrace(PTRACE_SEIZE, found, 0, 0) == 0 &&
                ptrace(PTRACE_INTERRUPT, found, 0, 0) == 0 && waitpid(found, NULL, __WALL) == found;
    return held ? found : 0;
}

/* We hear nothing, but see that it is runnable. It hears nothing, but sees that its kernel has our pings. */
static void starve_a_host(void *was_held) {
    testbed bed = testbed_chain(1, NULL, IMPATIENT);
    pid_t child = 0;
    ql_stream *stream = start_host(&bed, "busy", &child);
    pid_t thread = hold_network_thread(child);
    if ((*(bool *)was_held = thread)) {
        usleep(IMPATIENT * 3 / 2 / QL_MICROSECOND);
        expect(ptrace(PTRACE_DETACH, thread, 0, 0) == 0);
    }
    expect(!ql_connection_down_reason(bed.accepted[0]));
    ql_stream_free(stream);
    testbed_free(&bed);
    int status;
    expect(waitpid(child, &status, 0) == child && status == 0);
}

static void a_host_whose_network_thread_gets_no_core_is_not_silent(void **state) {
    (void)state;
    bool was_held = false;
    run_with(starve_a_host, &was_held, (ql_settings){.threads = 1});
    if (!was_held)
        skip();
}

/* The patient host must also ping often enough for the impatient one. */
static void a_host_that_computes_is_not_silent(void *unused) {
    (void)unused;
    testbed bed = testbed_chain(2, NULL, PATIENT);
    ql_exchange_set_timeout(bed.hosts[0], IMPATIENT);
    usleep(2 * IMPATIENT / QL_MICROSECOND); /* on the only scheduler thread */
    check_traffic(bed.dialled[0], bed.accepted[0], 1);
    testbed_free(&bed);
}

/* ---- Long lives ---- */

static int count_descriptors(bool only_inherited) {
    int count = 0;
    DIR *folder = opendir("/proc/self/fd");
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        count += !only_inherited || fcntl((int)strtol(entry->d_name, NULL, 10), F_GETFD) == 0;
    if (folder)
        closedir(folder);
    return count;
}

static void come_and_go(testbed *bed, int rounds) {
    static uint64_t number;
    for (int round = 0; round < rounds; round++) {
        ql_connection *near, *far;
        expect_ok(
            ql_exchange_dial(bed->hosts[0], ql_exchange_addresses(bed->hosts[1]), 0, QL_FOREVER, &near));
        expect_ok(ql_exchange_accept(bed->hosts[1], QL_FOREVER, &far));
        check_traffic(near, far, 1);
        ql_connection_free(round % 2 ? near : far);
        for (int i = 0; i < 5; i++)
            check_traffic(bed->dialled[0], bed->accepted[0], ++number);
        ql_connection_free(round % 2 ? far : near);
    }
}

static void connections_and_streams_leave_nothing_behind(void *unused) {
    (void)unused;
    int at_first = count_descriptors(false), inherited = count_descriptors(true);
    testbed bed = testbed_chain(2, NULL, PATIENT);
    int descriptors = count_descriptors(false);
    expect(count_descriptors(true) == inherited);
    come_and_go(&bed, 20);
    size_t memory = heap_in_use();
    come_and_go(&bed, scaled(200, 10));
    /* libzmq clears up on threads of its own, and tells nobody. */
    ql_time deadline = ql_after(PATIENT / 4);
    const size_t slack = 128 << 10;
    while ((count_descriptors(false) > descriptors || heap_in_use() > memory + slack) && ql_now() < deadline)
        ql_sleep(QL_MILLISECOND);
    expect(count_descriptors(false) == descriptors);
    expect(heap_in_use() <= memory + slack);
    testbed_free(&bed);
    expect(count_descriptors(false) == at_first);
}

int main(int count, char **arguments) {
    if (count == 3) {
        run_with(be_a_host, arguments, (ql_settings){.threads = 1});
        return 0;
    }
    const struct CMUnitTest tests[] = {
        on_threads(1, bad_addresses_are_explained),
        on_threads(1, names_and_ipv6_are_understood),
        on_threads(2, a_dial_waits_for_its_listener),
        on_threads(1, strangers_get_nothing_and_disturb_nobody),
        scratch_test(a_killed_host_needs_no_timeout_and_a_stopped_one_learns_its_fate),
        scratch_test(a_host_whose_network_thread_gets_no_core_is_not_silent),
        on_threads(1, a_host_that_computes_is_not_silent),
        on_threads(2, connections_and_streams_leave_nothing_behind),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
