#include "space/notes.h"

#include <math.h>
#include <quadlink/internal/numeral.h>
#include <stdlib.h>

void ql_notes_place(ql_space *space) {
    for (size_t i = 0; i < space->parameter_count; i++) {
        ql_parameter *parameter = &space->parameters[i];
        if (!parameter->kind->has_site_notes)
            continue;
        parameter->notes_distance = space->genome_size - parameter->offset;
        space->genome_size += parameter->sites * sizeof(float);
    }
}

const float *ql_site_weights(const ql_parameter *parameter, const ql_sequence *sequence) {
    const float *noted = ql_notes_of(parameter, sequence);
    for (size_t i = 0; i < sequence->length; i++)
        if (noted[i] > 0)
            return noted;
    return ql_alphabet_of(parameter)->sites;
}

static const char separators[] = ",;";

static ql_status take_weight(const char **note, float *weight) {
    char *end;
    size_t size = strcspn(*note, separators);
    double value = strtod_l(*note, &end, ql_plain_locale());
    if (size == 0 || end != *note + size || !isfinite(value) || value < 0)
        return ql_fail(QL_INVALID, "the sites= note has \"%.*s\", which is not a weight of 0 or more",
                       (int)(size < 40 ? size : 40), *note);
    *weight = ql_weight_of(value);
    *note = end + (*end != '\0');
    return QL_OK;
}

/* With `padded`, the note goes on past each sequence's end to its longest extent. */
static ql_status take_weights(const ql_space *space, const char *note, bool padded, char *genome) {
    for (size_t i = 0; i < space->parameter_count; i++) {
        const ql_parameter *parameter = &space->parameters[i];
        if (!parameter->kind->has_site_notes || !ql_space_is_active(space, i, genome))
            continue;
        ql_sequence *sequence = (ql_sequence *)(genome + parameter->offset);
        float *weights = ql_notes_of(parameter, sequence), unused = 0;
        for (size_t site = 0; site < (padded ? parameter->sites : sequence->length); site++)
            QL_TRY(take_weight(&note, site < sequence->length ? &weights[site] : &unused));
    }
    return QL_OK;
}

ql_status ql_space_note_sites(const ql_space *space, const char *note, void *genome) {
    size_t letters = 0, longest = 0, given = 0;
    for (size_t i = 0; i < space->parameter_count; i++) {
        const ql_parameter *parameter = &space->parameters[i];
        if (parameter->kind->has_site_notes && ql_space_is_active(space, i, genome)) {
            letters += ((const ql_sequence *)((char *)genome + parameter->offset))->length;
            longest += parameter->sites;
        }
    }
    if (space->genome_size == space->identity_size)
        return ql_fail(QL_INVALID, "a sites= note needs a sequence among the parameters");
    for (const char *at = note; *at; given++) {
        at += strcspn(at, separators);
        at += *at != '\0';
    }
    ql_notes_clear(space, genome);
    if (given != letters && given != longest)
        return ql_fail(QL_INVALID,
                       "the sites= note must have a weight for each of the candidate's %zu letters, "
                       "separated by commas, but has %zu",
                       letters, given);
    ql_status status = take_weights(space, note, given == longest, genome);
    if (status != QL_OK)
        ql_notes_clear(space, genome);
    return status;
}
