#include "support/testing.h"

#include <quadlink/internal/control_group.h>

#include <math.h>
#include <sys/stat.h>

#define OTHER_MOUNTS "22 1 8:1 / / rw,relatime shared:1 - ext4 /dev/sda1 rw\n"
#define VERSION_2 OTHER_MOUNTS "30 22 0:26 / unified rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"
#define VERSION_1(top)                                                                                       \
    OTHER_MOUNTS "31 22 0:27 " top " cpuset rw - cgroup cgroup rw,cpuset\n"                                  \
                 "32 22 0:28 " top " cpu\\040time rw - cgroup cgroup rw,cpu,cpuacct\n"                       \
                 "33 22 0:29 " top " memory rw - cgroup cgroup rw,memory\n"

static void assert_limits(const char *mounts, const char *membership, double memory_bytes, double cores) {
    write_text_file("mounts", mounts);
    write_text_file("membership", membership);
    ql_group_limits limits = ql_control_group_read("membership", "mounts");
    if (limits.memory_bytes != memory_bytes || limits.cores != cores)
        fail_msg("%g bytes and %g cores, for %s", limits.memory_bytes, limits.cores, membership);
}

static void version_2_has_the_tightest_limits_of_a_group_and_its_ancestors(void **state) {
    (void)state;
    assert_int_equal(mkdir("unified", 0700) || mkdir("unified/job", 0700) || mkdir("unified/job/step", 0700),
                     0);
    write_text_file("unified/job/step/memory.max", "max\n");
    write_text_file("unified/job/step/cpu.max", "max 100000\n");
    assert_limits(VERSION_2, "0::/job/step\n", INFINITY, INFINITY);
    write_text_file("unified/job/memory.max", "8589934592\n");
    write_text_file("unified/job/cpu.max", "125000 50000\n");
    assert_limits(VERSION_2, "0::/job/step\n", 8589934592, 2.5);
    write_text_file("unified/job/step/memory.max", "5000\n");
    write_text_file("unified/job/step/cpu.max", "400000 100000\n");
    assert_limits(VERSION_2, "0::/job/step\n", 5000, 2.5);
    assert_limits(VERSION_2, "3:cpu:/job/step\n0::/\n", INFINITY, INFINITY);
    write_text_file("unified/cpu.max", "50000 100000\n");
    assert_limits(VERSION_2, "0::/\n", INFINITY, 0.5);
}

static void version_1_has_a_group_for_each_controller(void **state) {
    (void)state;
    assert_int_equal(mkdir("cpu time", 0700) || mkdir("cpu time/job", 0700) || mkdir("memory", 0700), 0);
    write_text_file("cpu time/cpu.cfs_quota_us", "-1\n");
    write_text_file("cpu time/cpu.cfs_period_us", "100000\n");
    write_text_file("cpu time/job/cpu.cfs_quota_us", "30000\n");
    write_text_file("cpu time/job/cpu.cfs_period_us", "10000\n");
    write_text_file("memory/memory.limit_in_bytes", "7000\n");
    assert_limits(VERSION_1("/"), "4:memory:/\n3:cpuset:/job\n2:cpu,cpuacct:/\n0::/job\n", 7000, INFINITY);
    assert_limits(VERSION_1("/"), "2:cpu,cpuacct:/job/step\n", INFINITY, 3);

    /* A container's mounts begin at its own group. */
    assert_limits(VERSION_1("/box"), "4:memory:/box\n2:cpu,cpuacct:/box/job\n", 7000, 3);
    assert_limits(VERSION_1("/box"), "4:memory:/boxes\n2:cpu,cpuacct:/job\n", INFINITY, INFINITY);
}

static void what_cannot_be_read_sets_no_limit(void **state) {
    (void)state;
    assert_true(isinf(ql_control_group_read("absent", "absent").cores));
    assert_limits(" - cgroup\n1 2 3 - cgroup2 a b\n" VERSION_2, "\n0\n0:\n0::\n", INFINITY, INFINITY);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(version_2_has_the_tightest_limits_of_a_group_and_its_ancestors),
        scratch_test(version_1_has_a_group_for_each_controller),
        scratch_test(what_cannot_be_read_sets_no_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
