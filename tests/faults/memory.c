#include "memory.h"
#include "wrap.h"

#include <errno.h>
#include <execinfo.h>
#include <jansson.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static atomic_int_fast64_t calls_left; /* up to and including the one that fails; 0 or less if none will */
static atomic_bool struck, lasts;
static void *place[8];
static atomic_int place_depth;

void memory_fail_at(uint64_t nth, bool lasting) {
    json_set_alloc_funcs(malloc, free); /* the linker makes this the stand-in */
    place_depth = 0;
    lasts = lasting;
    calls_left = (int64_t)nth;
}

bool memory_mend(void) {
    calls_left = 0;
    return atomic_exchange(&struck, false);
}

void memory_print_place(void) {
    backtrace_symbols_fd(place, place_depth, STDERR_FILENO);
}

static bool fails(void) {
    if (atomic_fetch_sub(&calls_left, 1) == 1)
        place_depth = backtrace(place, sizeof place / sizeof *place);
    else if (!(struck && lasts))
        return false;
    struck = true;
    errno = ENOMEM;
    return true;
}

STAND_IN(void *, malloc, size_t size) {
    return fails() ? NULL : real_malloc(size);
}

STAND_IN(void *, calloc, size_t count, size_t size) {
    return fails() ? NULL : real_calloc(count, size);
}

STAND_IN(void *, realloc, void *old, size_t size) {
    return fails() ? NULL : real_realloc(old, size);
}

STAND_IN(void *, reallocarray, void *old, size_t count, size_t size) {
    return fails() ? NULL : real_reallocarray(old, count, size);
}

STAND_IN(void *, aligned_alloc, size_t alignment, size_t size) {
    return fails() ? NULL : real_aligned_alloc(alignment, size);
}

STAND_IN(char *, strdup, const char *text) {
    return fails() ? NULL : real_strdup(text);
}

STAND_IN(char *, strndup, const char *text, size_t most) {
    return fails() ? NULL : real_strndup(text, most);
}

STAND_IN(int, vasprintf, char **text, const char *format, va_list arguments) {
    return fails() ? -1 : real_vasprintf(text, format, arguments);
}

STAND_IN(int, asprintf, char **text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = wrap_vasprintf(text, format, arguments);
    va_end(arguments);
    return length;
}

STAND_IN(void *, mmap, void *address, size_t size, int access, int flags, int descriptor, off_t offset) {
    return fails() ? MAP_FAILED : real_mmap(address, size, access, flags, descriptor, offset);
}
