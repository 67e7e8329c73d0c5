#include <quadlink/internal/list.h>

bool ql_list_grow(void *items, size_t *capacity, size_t count, size_t extra, size_t item_size) {
    size_t wanted, size;
    if (__builtin_add_overflow(count, extra, &wanted))
        return false;
    wanted = wanted / 2 < *capacity ? 2 * *capacity : wanted;
    if (__builtin_mul_overflow(wanted, item_size, &size))
        return false;
    void *memory;
    memcpy(&memory, items, sizeof memory);
    if (!(memory = realloc(memory, size)))
        return false;
    memcpy(items, &memory, sizeof memory);
    *capacity = wanted;
    return true;
}

void ql_list_copy_in(void *items, size_t *count, const void *array, size_t added, size_t item_size) {
    if (added == 0)
        return;
    memcpy((unsigned char *)items + *count * item_size, array, added * item_size);
    *count += added;
}

void ql_list_close_gap(void *items, size_t *count, size_t first, size_t removed, size_t item_size) {
    if (removed == 0)
        return;
    unsigned char *gap = (unsigned char *)items + first * item_size;
    *count -= removed;
    memmove(gap, gap + removed * item_size, (*count - first) * item_size);
}
