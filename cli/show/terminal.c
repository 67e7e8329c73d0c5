#include "show/terminal.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <utf8proc.h>

/* Why a write to stdout failed. A large write fails at once, and stdio forgets the reason. */
static int output_error;

static bool is_safe(utf8proc_int32_t code) {
    /* These reorder the text around them. */
    bool directional = (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return code == '\n' || code == '\t' || (utf8proc_category(code) != UTF8PROC_CATEGORY_CC && !directional);
}

void ql_print_bytes(FILE *stream, const void *text, size_t size) {
    const utf8proc_uint8_t *bytes = text;
    size_t written = 0;
    for (size_t at = 0; at < size;) {
        utf8proc_int32_t code = 0;
        utf8proc_ssize_t length = utf8proc_iterate(bytes + at, (utf8proc_ssize_t)(size - at), &code);
        if (length > 0 && is_safe(code)) {
            at += (size_t)length;
            continue;
        }
        fwrite(bytes + written, 1, at - written, stream);
        fprintf(stream, "\\x%02x", bytes[at]);
        written = ++at;
    }
    if (written < size)
        fwrite(bytes + written, 1, size - written, stream);
}

void ql_print(FILE *stream, const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (size < 0) {
        fputs("(out of memory)\n", stream);
        return;
    }
    ql_print_bytes(stream, text, (size_t)size);
    free(text);
}

void ql_print_error(const char *text) {
    fprintf(stderr, "%squadlink:%s ", ql_style_code(stderr, QL_RED), ql_style_code(stderr, QL_PLAIN));
    ql_print_bytes(stderr, text, strlen(text));
    fputc('\n', stderr);
}

void ql_print_shell_word(FILE *stream, const char *word) {
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%";
    if (*word && !word[strspn(word, plain)]) {
        fprintf(stream, " %s", word);
        return;
    }
    fputs(" '", stream);
    for (const char *quote; (quote = strchr(word, '\'')); word = quote + 1) {
        ql_print_bytes(stream, word, (size_t)(quote - word));
        fputs("'\\''", stream);
    }
    ql_print(stream, "%s'", word);
}

void ql_print_data(const void *data, size_t size) {
    if (isatty(STDOUT_FILENO))
        ql_print_bytes(stdout, data, size);
    else if (size > 0 && fwrite(data, 1, size, stdout) != size)
        output_error = errno;
}

ql_status ql_flush_output(void) {
    if (fflush(stdout) != 0)
        output_error = errno;
    if (!ferror(stdout))
        return QL_OK;
    return ql_fail(QL_SYSTEM, "cannot write to standard output: %s",
                   strerror(output_error ? output_error : EIO));
}

int ql_terminal_columns(FILE *stream) {
    const char *kind = getenv("TERM");
    struct winsize size;
    if ((kind && strcmp(kind, "dumb") == 0) || ioctl(fileno(stream), TIOCGWINSZ, &size) != 0)
        return 0;
    return size.ws_col > 0 ? size.ws_col : 80;
}

const char *ql_style_code(FILE *stream, ql_style style) {
    static const char *const codes[] = {
        [QL_PLAIN] = "\033[0m", [QL_BOLD] = "\033[1m",   [QL_FAINT] = "\033[2m",
        [QL_RED] = "\033[31m",  [QL_GREEN] = "\033[32m", [QL_YELLOW] = "\033[33m",
    };
    const char *refused = getenv("NO_COLOR");
    return (refused && *refused) || ql_terminal_columns(stream) == 0 ? "" : codes[style];
}

void ql_print_strip(FILE *stream, ql_style style, const char *character, int count) {
    if (count <= 0)
        return;
    fputs(ql_style_code(stream, style), stream);
    while (count-- > 0)
        fputs(character, stream);
    fputs(ql_style_code(stream, QL_PLAIN), stream);
}
