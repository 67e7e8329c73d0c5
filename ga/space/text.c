/* A genome as the text that users' programs and spreadsheets get. */
#include "space/parameter.h"

#include <quadlink/internal/numeral.h>

size_t ql_space_parameter_count(const ql_space *space) {
    return space->parameter_count;
}

const char *ql_space_parameter_name(const ql_space *space, size_t parameter) {
    return space->parameters[parameter].name;
}

static void put_genes(const ql_parameter *parameter, const void *genome, bool json, ql_writer *out) {
    for (size_t gene = 0; gene < parameter->count; gene++) {
        ql_numeral numeral = ql_number_format(
            parameter->kind->number(parameter, (const char *)genome + parameter->offset, gene), 0);
        /* A real that happens to be whole must not turn into an integer in the program. */
        bool needs_point = json && parameter->kind->show == json_real && !strpbrk(numeral.text, ".e");
        ql_put_format(out, "%s%s%s",
                      gene == 0 ? ""
                      : json    ? ", "
                                : " ",
                      numeral.text, needs_point ? ".0" : "");
    }
}

void ql_space_put_text(const ql_space *space, size_t parameter, const void *genome, ql_writer *out) {
    put_genes(&space->parameters[parameter], genome, false, out);
}

static int append(const char *text, size_t size, void *out) {
    ql_put_raw(out, text, size);
    return 0;
}

void ql_space_put_json(const ql_space *space, const void *genome, ql_writer *out) {
    for (size_t i = 0; i < space->parameter_count; i++) {
        const ql_parameter *parameter = &space->parameters[i];
        ql_put_format(out, i ? ", " : "{");
        json_t *name = json_string(parameter->name);
        out->failed |= json_dump_callback(name, append, out, JSON_ENCODE_ANY) != 0;
        json_decref(name);
        ql_put_format(out, parameter->listed ? ": [" : ": ");
        put_genes(parameter, genome, true, out);
        if (parameter->listed)
            ql_put_u8(out, ']');
    }
    ql_put_u8(out, '}');
}

size_t ql_space_identity_size(const ql_space *space) {
    return space->genome_size;
}

ql_status ql_space_note_sites(const ql_space *space, const char *note, void *genome) {
    (void)space, (void)note, (void)genome;
    return ql_fail(QL_INVALID, "a sites= note needs a sequence among the parameters");
}
