/* A shell script, as it is read for the files that its evaluations share. */
#include "harness.h"

#include "program/sharing.h"
#include "program/shell_word.h"

#include <stdlib.h>

static bool run(ql_reader input) {
    size_t size = ql_reader_left(&input);
    char *text = strndup(size ? ql_get_raw(&input, size) : "", size);
    CHECK(text);
    ql_shared_files found;
    CHECK_OK(ql_shared_files_read(&found, text, "/job", &(ql_bundle){0}));
    CHECK(!*found.fixed || (*found.fixed == '/' && !strchr(found.fixed, QL_UNKNOWN_PART)));
    CHECK(found.guarded.size == 0 ||
          (found.locks > 0 && !memchr(found.guarded.data, '/', found.guarded.size)));
    ql_writer_free(&found.guarded);
    free(text);
    return *found.fixed || found.locks > 0;
}

const fuzz_target fuzz_script = {"script", run, .is_text = true};
