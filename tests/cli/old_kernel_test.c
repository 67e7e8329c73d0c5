/* The program on a kernel that refuses what Linux has gained since 4.19, as that one would. */
#include "evaluations.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Calls have had the same numbers on every architecture since Linux 5.1. */
enum { FIRST_NEW_CALL = 424, CLOSE_RANGE = 436, FIRST_NEW_ADVICE = 20, GUARD_INSTALL = 102 };

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define REFUSE(cause) BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | (cause))

/* It lasts for the rest of this program, and its children inherit it. membarrier is older, but optional. */
static bool age_the_kernel(void) {
    struct sock_filter steps[] = {LOAD(nr),
                                  BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, FIRST_NEW_CALL, 1, 0),
                                  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_membarrier, 0, 1),
                                  REFUSE(ENOSYS),
                                  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_madvise, 0, 3),
                                  LOAD(args[2]),
                                  BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, FIRST_NEW_ADVICE, 0, 1),
                                  REFUSE(EINVAL),
                                  BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}

/* Between them they use stacks, hosts, wardens, a loader and checkpoints. */
static const char *const jobs[] = {EXAMPLE("encdec.yaml"), EXAMPLE("shell/beam.yaml"), "charges.yaml"};
enum { JOBS = sizeof jobs / sizeof *jobs };

static void run_on_two_hosts(size_t job, const char *folder) {
    quadlink("run", jobs[job], "--out", folder, "--hosts", "2", "--threads", "2", "--set",
             "search.population=16", "--set", "stop.generations=3");
    assert_true(result_number(folder, "hosts_lost") == 0);
}

static void jobs_give_the_same_results(void **state) {
    (void)state;
    shell("cp '" SOURCE_FOLDER
          "'/examples/library/charges.[cy]* . && cc -shared -fPIC charges.c -o charges.so -lm");
    char on_new[JOBS][16], on_old[16];
    for (size_t job = 0; job < JOBS; job++) {
        snprintf(on_new[job], sizeof on_new[job], "new-%zu", job);
        run_on_two_hosts(job, on_new[job]);
    }

    if (!age_the_kernel())
        skip();
    /* A new kernel accepts both of these, which ask for nothing. */
    assert_true(madvise(NULL, 0, GUARD_INSTALL) != 0 && errno == EINVAL);
    assert_true(syscall(CLOSE_RANGE, ~0U, ~0U, 0) != 0 && errno == ENOSYS);
    for (size_t job = 0; job < JOBS; job++) {
        snprintf(on_old, sizeof on_old, "old-%zu", job);
        run_on_two_hosts(job, on_old);
        assert_same_result(on_new[job], on_old);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {scratch_test(jobs_give_the_same_results)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
