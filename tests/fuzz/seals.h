/* Checksums would stop nearly every input at the door, so the targets put them right first. */
#ifndef TESTS_FUZZ_SEALS_H
#define TESTS_FUZZ_SEALS_H

#include "harness.h"

/* A checkpoint or a saved search, whose last eight bytes sum the rest. The caller frees the copy. */
ql_writer seal_whole(ql_reader input);
/* Writes a journal in which each entry has its checksum. */
void write_journal(const char *path, ql_reader input);

#endif
