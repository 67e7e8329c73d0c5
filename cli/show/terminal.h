/* Writing to the user. Whatever may hold a user's text goes through these calls, which show control codes and
 * bytes that are not UTF-8 as escapes such as \x1b. */
#ifndef CLI_SHOW_TERMINAL_H
#define CLI_SHOW_TERMINAL_H

#include <quadlink/internal/error.h>

#include <stdbool.h>
#include <stdio.h>

void ql_print(FILE *stream, const char *format, ...) QL_PRINTF(2, 3);
void ql_print_bytes(FILE *stream, const void *text, size_t size);
void ql_print_error(const char *text);
/* A space, then the word, quoted for a shell if it must be. */
void ql_print_shell_word(FILE *stream, const char *word);

/* Data for stdout: exact for a file or a pipe, and made safe for a terminal. */
void ql_print_data(const void *data, size_t size);
/* QL_SYSTEM if anything written to stdout has been lost. */
ql_status ql_flush_output(void);

/* The width of the stream's terminal; 0 if it is not one that can redraw a line. */
int ql_terminal_columns(FILE *stream);

typedef enum { QL_PLAIN, QL_BOLD, QL_FAINT, QL_RED, QL_GREEN, QL_YELLOW } ql_style;

/* The code that starts a style; "" unless the stream is a terminal and NO_COLOR is unset or empty. */
const char *ql_style_code(FILE *stream, ql_style style);
/* Prints one character `count` times. */
void ql_print_strip(FILE *stream, ql_style style, const char *character, int count);

#endif
