#include "net/zeromq/life.h"

#include "scheduler/split_mix.h"

#include <quadlink/internal/procfs.h>

#include <dirent.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

static uint64_t mix(uint64_t hash, uint64_t value) {
    hash ^= value;
    return ql_split_mix(&hash);
}

ql_whereabouts ql_own_whereabouts(void) {
    char boot[40] = "", self[16] = "";
    FILE *file = fopen("/proc/sys/kernel/random/boot_id", "re");
    bool known = file && fgets(boot, sizeof boot, file);
    if (file)
        fclose(file);
    struct stat pids, network;
    /* A /proc that was mounted outside a container numbers its processes differently. */
    if (!known || readlink("/proc/self", self, sizeof self - 1) < 0 || strtol(self, NULL, 10) != getpid() ||
        stat("/proc/self/ns/pid", &pids) != 0 || stat("/proc/self/ns/net", &network) != 0)
        return (ql_whereabouts){0};
    uint64_t machine = mix(mix(0, pids.st_ino), network.st_ino);
    for (const char *letter = boot; *letter; letter++)
        machine = mix(machine, (unsigned char)*letter);
    return (ql_whereabouts){machine | 1, (uint64_t)getpid()};
}

bool ql_peer_is_runnable(ql_whereabouts own, ql_whereabouts peer) {
    if (!own.machine || peer.machine != own.machine || peer.pid == own.pid || peer.pid > INT32_MAX)
        return false;
    char path[sizeof(struct dirent) + 16];
    snprintf(path, sizeof path, "/proc/%d/task", (int)peer.pid);
    DIR *threads = opendir(path);
    if (!threads)
        return false;
    bool runnable = false;
    ql_writer facts = {0};
    for (const struct dirent *thread; !runnable && (thread = readdir(threads));) {
        if (thread->d_name[0] == '.')
            continue;
        snprintf(path, sizeof path, "task/%s/stat", thread->d_name);
        ql_procfs_read((pid_t)peer.pid, path, &facts);
        const char *name_end = strrchr(ql_writer_text(&facts), ')');
        runnable = name_end && strncmp(name_end, ") R", 3) == 0;
    }
    ql_writer_free(&facts);
    closedir(threads);
    return runnable;
}

ql_time ql_socket_silence(int descriptor) {
    struct tcp_info facts = {0};
    int unread = 0;
    if (getsockopt(descriptor, IPPROTO_TCP, TCP_INFO, &facts, &(socklen_t){sizeof facts}) != 0 ||
        facts.tcpi_state != TCP_ESTABLISHED || ioctl(descriptor, FIONREAD, &unread) != 0)
        return QL_FOREVER;
    return unread > 0 ? 0 : facts.tcpi_last_data_recv * QL_MILLISECOND;
}
