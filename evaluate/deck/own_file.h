/* A file that belongs to one evaluation alone: a deck, or a file that a pattern reads. */
#ifndef EVALUATE_DECK_OWN_FILE_H
#define EVALUATE_DECK_OWN_FILE_H

#include <quadlink/internal/tree.h>
#include <quadlink/internal/yaml.h>

/* Gives the path that the node holds in its simplest form, from malloc, and refuses one that does not lie
 * inside the program's folder. Messages call it `what`. */
ql_status ql_own_file_name(const ql_yaml *node, const char *what, char **name);

/* These two work in a private folder. They follow no link, which could lead to the user's own files, and
 * remove any that is on the way. */
ql_status ql_own_file_remove(const char *folder, const char *name);
ql_status ql_own_file_write(const char *folder, const char *name, const ql_writer *content, bool executable);

#endif
