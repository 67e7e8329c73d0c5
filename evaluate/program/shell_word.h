/* The words of a shell script, as far as they can be known without running it. */
#ifndef EVALUATE_PROGRAM_SHELL_WORD_H
#define EVALUATE_PROGRAM_SHELL_WORD_H

#include <quadlink/internal/codec.h>

/* Stands in a word for a part that is known only when the script runs. */
#define QL_UNKNOWN_PART '\1'

/* Appends the word at `text`, without its quotes and with a zero byte after it, and gives the rest of the
 * text. `variables` holds NAME=VALUE texts, each with its zero byte, of which the last for a name counts. The
 * text of each $(command) in the word is appended to `commands`, as a subshell. */
const char *ql_shell_word(const char *text, const ql_writer *variables, ql_writer *word, ql_writer *commands);

/* The length of the variable's name with which the text begins. */
size_t ql_shell_name_length(const char *text);

#endif
