#include <quadlink/internal/tagged.h>

enum { TAG_SIZE = 4 };

size_t ql_section_begin(ql_writer *out, const char *tag) {
    ql_put_raw(out, tag, TAG_SIZE);
    ql_put_u64(out, 0);
    return out->size;
}

void ql_section_end(ql_writer *out, size_t mark) {
    uint64_t size = out->size - mark;
    if (!out->failed)
        memcpy(out->data + mark - sizeof size, &size, sizeof size);
}

ql_reader ql_section_find(ql_reader sections, const char *tag) {
    for (;;) {
        const void *found = ql_get_raw(&sections, TAG_SIZE);
        size_t size = ql_get_u64(&sections);
        const void *content = ql_get_raw(&sections, size);
        if (!found || !content)
            return sections;
        if (memcmp(found, tag, TAG_SIZE) == 0)
            return ql_reader_of(content, size);
    }
}
