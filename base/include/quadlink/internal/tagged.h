/* Tagged sections of a stored file: 4 letters, a 64-bit length, and that many bytes. A reader skips the
 * sections that it does not know, and the bytes at a section's end that it does not know, so either may be
 * added freely. */
#ifndef QUADLINK_INTERNAL_TAGGED_H
#define QUADLINK_INTERNAL_TAGGED_H

#include <quadlink/internal/codec.h>

/* Gives the mark that ends the section. */
size_t ql_section_begin(ql_writer *out, const char *tag);
void ql_section_end(ql_writer *out, size_t mark);
/* The first section with this tag; a reader that has failed if there is none. */
ql_reader ql_section_find(ql_reader sections, const char *tag);

#endif
