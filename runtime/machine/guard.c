#include "machine/guard.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef MADV_GUARD_INSTALL
#define MADV_GUARD_INSTALL 102
#endif

static pthread_once_t survey_once = PTHREAD_ONCE_INIT;
static bool kernel_marks;
static atomic_long protections_left;
static pthread_mutex_t borrowing = PTHREAD_MUTEX_INITIALIZER; /* guards every `borrowers` */

/* Emulators accept advice that they do not follow, so this checks that the page really faults. */
static bool marks_work(void) {
    size_t size = (size_t)sysconf(_SC_PAGESIZE);
    char *page = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED)
        return false;
    bool work = madvise(page, size, MADV_GUARD_INSTALL) == 0 && syscall(SYS_faccessat, -1, page, F_OK) != 0 &&
                errno == EFAULT;
    munmap(page, size);
    return work;
}

static long mapping_limit(void) {
    char text[32] = "";
    FILE *file = fopen("/proc/sys/vm/max_map_count", "re");
    long limit = file && fgets(text, sizeof text, file) ? strtol(text, NULL, 10) : 65530;
    if (file)
        fclose(file);
    return limit;
}

static void survey_kernel(void) {
    kernel_marks = marks_work();
    /* Two mappings a guard, and a quarter of them left for the rest of the program. */
    atomic_store(&protections_left, mapping_limit() / 8 * 3);
}

ql_stack_guard ql_guard_install(char *start, size_t size) {
    pthread_once(&survey_once, survey_kernel);
    ql_stack_guard guard = {.start = start, .size = (unsigned)size, .kind = QL_GUARD_MARKED};
    if (kernel_marks && madvise(start, size, MADV_GUARD_INSTALL) == 0)
        return guard;
    guard.kind = QL_GUARD_PROTECTED;
    if (atomic_fetch_sub(&protections_left, 1) > 0 && mprotect(start, size, PROT_NONE) == 0)
        return guard;
    atomic_fetch_add(&protections_left, 1);
    guard.kind = QL_GUARD_BORROWED;
    return guard;
}

void ql_guard_forget(const ql_stack_guard *guard) {
    if (guard->kind == QL_GUARD_PROTECTED)
        atomic_fetch_add(&protections_left, 1);
}

void ql_guard_borrow(ql_stack_guard **held, ql_stack_guard *wanted) {
    ql_stack_guard *old = *held;
    if (old == wanted)
        return;
    pthread_mutex_lock(&borrowing);
    if (old && --old->borrowers == 0)
        mprotect(old->start, old->size, PROT_READ | PROT_WRITE);
    if (wanted && wanted->borrowers++ == 0)
        mprotect(wanted->start, wanted->size, PROT_NONE);
    pthread_mutex_unlock(&borrowing);
    *held = wanted;
}
