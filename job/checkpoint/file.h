/* The checkpoint as a file: a format number, tagged sections and a checksum. docs/formats.md has the layout.
 *
 * A reader skips the sections that it does not know, and the bytes at a section's end that it does not know,
 * so either may be added freely. Anything that an older release must not ignore needs a new format number.
 *
 *     file.c       this envelope
 *     state.c      the sections that hold the search
 *     inputs.c     fingerprints of the files that the job reads
 *     same_job.c   whether a job is the one that a checkpoint holds
 *     keeper.c     writes checkpoints as a run goes on
 *     resume.c     takes a run up again, or says why not */
#ifndef JOB_CHECKPOINT_FILE_H
#define JOB_CHECKPOINT_FILE_H

#include <quadlink/internal/codec.h>

#define QL_SECTION_JOB "JOB "
#define QL_SECTION_INPUTS "INPT"
#define QL_SECTION_HISTORY "HIST"
#define QL_SECTION_STANDING "STND"
#define QL_SECTION_METHOD "METH"
#define QL_SECTION_JOURNAL "JRNL"
#define QL_SECTION_FAILURES "FAIL"
#define QL_SECTION_MACHINE "MACH"
#define QL_SECTION_ENDING "ENDG"

/* Empties the writer and starts a checkpoint in it. */
void ql_checkpoint_begin(ql_writer *out);
/* Gives the mark that ends the section. */
size_t ql_section_begin(ql_writer *out, const char *tag);
void ql_section_end(ql_writer *out, size_t mark);
/* Adds the checksum, and replaces the folder's checkpoint atomically and durably. */
ql_status ql_checkpoint_store(ql_writer *out, const char *folder);

/* Reads and verifies the folder's checkpoint. Free the bytes either way. */
ql_status ql_checkpoint_read(const char *folder, ql_writer *bytes);
/* The section with this tag that has `index` others before it; a reader that has failed if there is none. */
ql_reader ql_section_find(const ql_writer *bytes, const char *tag, size_t index);

#endif
