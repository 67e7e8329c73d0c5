/* The text of a shell command, and of the scripts and other small text files that it leads to. It tells
 * which files the program is likely to use, before the program has run. */
#ifndef EVALUATE_MIRROR_MENTIONS_H
#define EVALUATE_MIRROR_MENTIONS_H

#include <quadlink/internal/codec.h>
#include <quadlink/internal/list.h>

/* All zero is empty. */
typedef struct {
    ql_writer text;
    ql_writer code;        /* the command and the scripts alone, without lines that are comments */
    ql_writer cut;         /* the text, with a zero byte after each word */
    QL_LIST(char *) words; /* in order, pointing into `cut` */
    QL_LIST(char *) files; /* the small files that the text names, as it names them */
    /* The locks in the job's folder and the files that they guard, which a mirror links to. The caller fills
     * it with their names, each with a zero byte. */
    ql_writer guarded;
    /* In the same way, the paths from the job's folder of files that are each evaluation's own. A mirror
     * neither brings nor publishes them. */
    ql_writer own_files;
} ql_mentions;

/* Before the next call: adds the lines of a text, such as a template, that lead to folders above the job's.
 * Of a crowded folder there, a mirror has little but what is mentioned. */
void ql_mentions_add_upward_lines(ql_mentions *mentions, const char *text, size_t size);
/* Relative paths start from `folder`. Clear it either way. */
ql_status ql_mentions_read(ql_mentions *mentions, const char *command, const char *folder);
void ql_mentions_clear(ql_mentions *mentions);

/* Whether the name of a file occurs, with or without its ending. */
bool ql_mentions_name(const ql_mentions *mentions, const char *name);
/* Whether a line of code holds the name, and one of these signs. The list ends with NULL. */
bool ql_mentions_name_with(const ql_mentions *mentions, const char *name, const char *const *signs);

/* Whether the file is a script or an executable, by its name or its first bytes. */
bool ql_is_code(const char *path);

#endif
