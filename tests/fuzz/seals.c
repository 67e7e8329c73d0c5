#include "seals.h"

#include <xxhash.h>

enum { SUM_SIZE = 8, JOURNAL_HEAD_SIZE = 16 };

ql_writer seal_whole(ql_reader input) {
    size_t size = ql_reader_left(&input);
    ql_writer out = {0};
    ql_put_raw(&out, input.at, size < SUM_SIZE ? 0 : size - SUM_SIZE);
    ql_put_u64(&out, XXH3_64bits(out.data, out.size));
    return out;
}

void write_journal(const char *path, ql_reader input) {
    ql_writer copy = {0};
    ql_put_raw(&copy, input.at, ql_reader_left(&input));
    ql_reader in = contents_of(&copy);
    ql_get_raw(&in, JOURNAL_HEAD_SIZE);
    while (!in.failed) {
        size_t size;
        const void *entry = ql_get_bytes(&in, &size);
        void *sum = (void *)ql_get_raw(&in, SUM_SIZE);
        if (sum)
            memcpy(sum, &(uint64_t){XXH3_64bits(entry, size)}, SUM_SIZE);
    }
    write_file(path, contents_of(&copy));
    ql_writer_free(&copy);
}
