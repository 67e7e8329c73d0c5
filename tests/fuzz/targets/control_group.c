/* A process's /proc/self/cgroup, its /proc/self/mountinfo, and a listing of the files in the groups' folders.
 */
#include "harness.h"

#include <quadlink/internal/control_group.h>

#include <math.h>

static ql_group_limits limits_under(ql_reader mounts) {
    write_file("mounts", mounts);
    ql_group_limits limits = ql_control_group_read("membership", "mounts");
    CHECK(limits.memory_bytes >= 1 && limits.cores > 0);
    return limits;
}

static bool run(ql_reader input) {
    write_file("membership", next_part(&input));
    ql_reader mounts = next_part(&input);
    write_file("mounts", mounts);
    write_listed_files(input, 4);
    ql_group_limits whole = limits_under(mounts), tightest = {INFINITY, INFINITY};

    /* Each mount binds by itself, whatever comes before it. */
    for (const unsigned char *line = mounts.at, *end; line < mounts.end; line = end) {
        end = memchr(line, '\n', (size_t)(mounts.end - line));
        end = end ? end + 1 : mounts.end;
        ql_group_limits own = limits_under(ql_reader_of(line, (size_t)(end - line)));
        tightest =
            (ql_group_limits){fmin(tightest.memory_bytes, own.memory_bytes), fmin(tightest.cores, own.cores)};
    }
    CHECK(whole.memory_bytes == tightest.memory_bytes && whole.cores == tightest.cores);
    return isfinite(whole.memory_bytes) && isfinite(whole.cores);
}

const fuzz_target fuzz_control_group = {"control_group", run, .is_text = true};
