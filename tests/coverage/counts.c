/* scripts/coverage links this into every program, so that more of them leave their counts behind. One that is
 * killed by a signal still leaves none, so the figures err on the low side. */
#include <sys/resource.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): gcc and the linker chose the names
 */
void __gcov_dump(void);
_Noreturn void __real__exit(int status);
_Noreturn void __wrap__exit(int status);

/* A test that imitates a full disk would otherwise cut short the files that all the programs add to. */
__attribute__((destructor)) static void lift_file_size_limit(void) {
    struct rlimit size;
    if (getrlimit(RLIMIT_FSIZE, &size) == 0)
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){size.rlim_max, size.rlim_max});
}

_Noreturn void __wrap__exit(int status) {
    lift_file_size_limit();
    __gcov_dump();
    __real__exit(status);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
