/* The checkpoint as a file: a format number, tagged sections and a checksum. docs/formats.md has the layout.
 * Anything that an older release must not ignore needs a new format number.
 *
 *     file.c          this envelope
 *     ending.c        the section that says how a finished run ended
 *     inputs.c        fingerprints of the files that the job reads
 *     same_job.c      whether a job is the one that a checkpoint holds
 *     best_files.c    which trials' kept files stay
 *     phases.c        the other trainings of a network that is trained several times
 *     checkpointer.c  writes checkpoints as a run goes on
 *     resume.c        starts a run, takes one up again, or says why not */
#ifndef JOB_CHECKPOINT_FILE_H
#define JOB_CHECKPOINT_FILE_H

#include <quadlink/internal/folder.h>
#include <quadlink/internal/tagged.h>

#define QL_SECTION_JOB "JOB "
#define QL_SECTION_INPUTS "INPT"
#define QL_SECTION_HISTORY "HIST"
#define QL_SECTION_JOURNAL "JRNL"
#define QL_SECTION_MACHINE "MACH"
#define QL_SECTION_PHASES "PHAS"
#define QL_SECTION_LIMITS "LIMS"
#define QL_SECTION_ENDING "ENDG"

/* Empties the writer and starts a checkpoint in it. */
void ql_checkpoint_begin(ql_writer *out);
/* Adds the checksum, and replaces the folder's checkpoint atomically and durably. */
ql_status ql_checkpoint_store(ql_writer *out, const ql_folder *folder);

/* Reads and verifies the folder's checkpoint. Free the bytes either way. */
ql_status ql_checkpoint_read(const char *folder, ql_writer *bytes);
/* Of a checkpoint that has been read. */
ql_reader ql_checkpoint_sections(const ql_writer *bytes);

#endif
