#include "lab.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { GLANCE_US = 5000, MOST_PROCESSES = 256 };

void enter_lab(const char *fixture, char **argv) {
    if (getenv("QUADLINK_LAB") && getppid() == 1) {
        if (argv[1])
            cmocka_set_test_filter(argv[1]);
        return;
    }
    char path[PATH_MAX];
    snprintf(path, sizeof path, SOURCE_FOLDER "/tests/machines/fixtures/%s", fixture);
    execl(path, path, argv[0], argv[1], NULL);
    perror(path);
    exit(EXIT_FAILURE);
}

void shell(const char *format, ...) {
    char command[2 * PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(command, sizeof command, format, arguments);
    va_end(arguments);
    if (system(command) != 0) /* NOLINT(cert-env33-c): the commands are the tests' own */
        fail_msg("this failed: %s", command);
}

/* ---- Machines ---- */

void cut_off(const char *machine) {
    shell("ip link set to-%s nomaster", machine);
}

void reconnect(const char *machine) {
    shell("ip link set to-%s master lan && ip neighbour flush all && ip -n %s neighbour flush all", machine,
          machine);
}

program *start_on(const char *machine, const char *const *arguments) {
    return start_quadlink(arguments, &(launch_options){.wrapper = WORDS("ip", "netns", "exec", machine)});
}

/* ---- Processes ---- */

typedef struct {
    char text[1 << 16];
    size_t size; /* 0 if the process has gone */
} process_file;

static void read_process_file(pid_t pid, const char *name, process_file *file) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = descriptor < 0 ? 0 : read(descriptor, file->text, sizeof file->text - 1);
    file->size = size > 0 ? (size_t)size : 0;
    file->text[file->size] = '\0';
    if (descriptor >= 0)
        close(descriptor);
}

/* An sshd is the machine's and not ours: it waits for a client that was cut off for as long as TCP does. */
static bool is_running(pid_t pid) {
    process_file status;
    read_process_file(pid, "stat", &status);
    return status.size > 0 && !strstr(status.text, ") Z ") && !strstr(status.text, "(sshd");
}

/* Ids count up from 1 in the lab, so the fixture's daemons come before the test program's. */
static size_t list_started(pid_t pids[MOST_PROCESSES]) {
    size_t count = 0;
    DIR *folder = opendir("/proc");
    for (const struct dirent *entry; folder && count < MOST_PROCESSES && (entry = readdir(folder));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > getpid() && is_running(pid))
            pids[count++] = pid;
    }
    assert_true(folder && closedir(folder) == 0);
    return count;
}

static bool links_to(pid_t pid, const char *link, const char *target) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, link);
    struct stat one, other;
    return stat(path, &one) == 0 && stat(target, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}

static bool is_host(pid_t pid) {
    process_file name;
    read_process_file(pid, "comm", &name);
    return links_to(pid, "exe", BUILD_FOLDER "/quadlink") && strcmp(name.text, "ql-task-guard\n") != 0;
}

static pid_t find_host(bool (*matches)(pid_t, const char *), const char *mark) {
    pid_t pids[MOST_PROCESSES], found = 0;
    for (size_t left = list_started(pids); left-- > 0;) {
        if (!is_host(pids[left]) || !matches(pids[left], mark))
            continue;
        assert_int_equal(found, 0);
        found = pids[left];
    }
    if (!found)
        fail_msg("no host runs with %s", mark);
    return found;
}

static bool has_network(pid_t pid, const char *path) {
    return links_to(pid, "ns/net", path);
}

pid_t host_on(const char *machine) {
    char path[64];
    snprintf(path, sizeof path, "/run/netns/%s", machine);
    return find_host(has_network, path);
}

static bool has_setting(pid_t pid, const char *setting) {
    process_file environment;
    read_process_file(pid, "environ", &environment);
    for (size_t at = 0; at < environment.size; at += strlen(environment.text + at) + 1)
        if (strcmp(environment.text + at, setting) == 0)
            return true;
    return false;
}

pid_t host_with(const char *variable, int value) {
    char setting[64];
    snprintf(setting, sizeof setting, "%s=%d", variable, value);
    return find_host(has_setting, setting);
}

static double seconds_on(clockid_t clock) {
    struct timespec now;
    assert_int_equal(clock_gettime(clock, &now), 0);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void await_work(pid_t host) {
    clockid_t clock;
    assert_int_equal(clock_getcpuclockid(host, &clock), 0);
    double enough = seconds_on(clock) + 0.1, deadline = seconds_on(CLOCK_MONOTONIC) + 4 * AT_ONCE_S;
    while (seconds_on(clock) < enough) {
        if (seconds_on(CLOCK_MONOTONIC) > deadline)
            fail_msg("process %d is given no work", host);
        usleep(GLANCE_US);
    }
}

void await_exit(pid_t host, int seconds) {
    for (double deadline = seconds_on(CLOCK_MONOTONIC) + seconds; is_running(host); usleep(GLANCE_US))
        if (seconds_on(CLOCK_MONOTONIC) > deadline)
            fail_msg("process %d is still there after %d s", host, seconds);
}

/* Names and ends those that stay, so that the next test finds the lab empty. */
static size_t count_stragglers(int seconds) {
    pid_t pids[MOST_PROCESSES];
    size_t count = 0;
    double deadline = seconds_on(CLOCK_MONOTONIC) + seconds;
    while ((count = list_started(pids)) > 0 && seconds_on(CLOCK_MONOTONIC) < deadline)
        usleep(GLANCE_US);
    for (size_t i = 0; i < count; i++) {
        process_file status;
        read_process_file(pids[i], "stat", &status);
        print_error("left behind after %d s: %.40s\n", seconds, status.text);
        kill(pids[i], SIGKILL);
    }
    return count;
}

void await_empty_lab(int seconds) {
    assert_int_equal(count_stragglers(seconds), 0);
}

int leave_lab_tidy(void **state) {
    size_t stragglers = count_stragglers(AT_ONCE_S);
    /* A plugged cable stays as it is, so this only undoes what a test did. */
    shell("for machine in $(ip netns list | cut -d ' ' -f 1); do ip link set to-$machine master lan &&"
          " ip link set to-$machine type bridge_slave isolated off && ip -n $machine neighbour flush all ||"
          " exit; done; ip neighbour flush all");
    return leave_scratch_folder(state) || stragglers > 0 ? -1 : 0;
}
