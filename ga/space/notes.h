/* The weights that a reply's `sites=` note gives to a candidate's letters. They lie past its identity, a
 * float for each site of each sequence, and are all zero where there was no note. While a child is made they
 * follow its letters, and then they are cleared, so a note reaches one generation. */
#ifndef GA_SPACE_NOTES_H
#define GA_SPACE_NOTES_H

#include "space/alphabet.h"

/* After the last parameter has been added. */
void ql_notes_place(ql_space *space);

static inline void ql_notes_clear(const ql_space *space, void *genome) {
    if (space->genome_size > space->identity_size)
        memset((char *)genome + space->identity_size, 0, space->genome_size - space->identity_size);
}

/* As strchr does, it keeps the const of its argument for the caller to honour. */
static inline float *ql_notes_of(const ql_parameter *parameter, const ql_sequence *sequence) {
    return (float *)((char *)sequence + parameter->notes_distance);
}

/* The weights by which a sequence's sites are chosen: its note's, else the job's, else NULL for equal ones.
 */
const float *ql_site_weights(const ql_parameter *parameter, const ql_sequence *sequence);

#endif
