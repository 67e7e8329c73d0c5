/* How a finished run ended, which includes a last generation that the method never observed. These code the
 * inside of a section. */
#ifndef JOB_CHECKPOINT_ENDING_H
#define JOB_CHECKPOINT_ENDING_H

#include "search/search.h"

void ql_ending_save(const ql_study *study, const ql_search_accounts *accounts, ql_writer *out);
/* It ends the study. Free the accounts' nodes, even after a failure. */
ql_status ql_ending_load(ql_reader *in, ql_study *study, ql_search_accounts *accounts);

void ql_ending_save_limits(const ql_search_accounts *accounts, ql_writer *out);
/* Those that the section lacks, or all if there is no section, are 0. */
void ql_ending_load_limits(ql_reader in, ql_search_accounts *accounts);

#endif
