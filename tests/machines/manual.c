#include "manual.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST = 1024, MOST_WORDS = 16 };

const char *manual_text(const char *start, const char *end) {
    static char text[LONGEST];
    char *page = read_text_file(SOURCE_FOLDER "/docs/clusters.md");
    const char *first = strstr(page, start), *last = first ? strstr(first + strlen(start), end) : NULL;
    if (!last || strstr(first + 1, start))
        fail_msg("docs/clusters.md should have this once: %s", start);
    snprintf(text, sizeof text, "%.*s", (int)(last - first), first);
    free(page);
    return text;
}

const char *manual_command(const char *label) {
    char start[LONGEST];
    snprintf(start, sizeof start, "| %s | `", label);
    return manual_text(start, "`") + strlen(start);
}

const char *const *manual_launcher(const char *label) {
    static char line[LONGEST];
    static const char *words[MOST_WORDS];
    snprintf(line, sizeof line, "%s", manual_command(label));
    char *rest = line;
    size_t count = 0;
    while (rest && strcmp(words[count] = strsep(&rest, " "), "quadlink") != 0)
        assert_true(rest && ++count < MOST_WORDS);
    words[count] = NULL;
    return words;
}

program *type_line(const char *format, ...) {
    char line[LONGEST];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    /* The program's path follows the wrapper, and so becomes $1. */
    const char *const *shell = WORDS("sh", "-c", "PATH=${1%/*}:$PATH; eval \"$0\"", line);
    return start_quadlink(NULL, &(launch_options){.wrapper = shell});
}

void take_only_run(void) {
    glob_t runs;
    assert_int_equal(glob("runs/*/result.json", 0, NULL, &runs), 0);
    assert_int_equal(runs.gl_pathc, 1);
    *strrchr(runs.gl_pathv[0], '/') = '\0';
    assert_int_equal(rename(runs.gl_pathv[0], "run"), 0);
    globfree(&runs);
}
