/* `fitness.templates`: the input decks that are written for each evaluation. */
#ifndef EVALUATE_DECK_DECKS_H
#define EVALUATE_DECK_DECKS_H

#include "deck/template.h"

#include <quadlink/internal/users_fitness.h>

typedef struct {
    char *name;            /* its path in the program's folder */
    const ql_yaml *source; /* the template's path */
    ql_writer text;
    bool executable;
    ql_template template;
} ql_deck;

/* All zero is empty. */
typedef QL_LIST(ql_deck) ql_decks;

/* Looks only at the key, which may be NULL. Clear the decks either way. */
ql_status ql_decks_read(ql_decks *decks, ql_yaml *key);
/* The root reads the templates once, and other hosts decode them. */
ql_status ql_decks_gather(ql_decks *decks, const char *job_folder, const ql_space *space);
void ql_decks_encode(const ql_decks *decks, ql_writer *out);
ql_status ql_decks_decode(ql_decks *decks, ql_reader *in, const ql_space *space);
void ql_decks_clear(ql_decks *decks);

bool ql_decks_use(const ql_decks *decks, size_t parameter);
ql_status ql_decks_visit(const ql_decks *decks, ql_source_visitor *visit, void *context);
/* Fills each into a private folder, and lets the listener hear it. */
ql_status ql_decks_write(const ql_decks *decks, const char *folder, const ql_filling *filling,
                         ql_listener listener);

#endif
