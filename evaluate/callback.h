/* A function of the program that runs the job, as its fitness. */
#ifndef EVALUATE_CALLBACK_H
#define EVALUATE_CALLBACK_H

#include <quadlink/internal/users_fitness.h>

/* These take only a problem for which ql_fitness_is_callback holds. */
ql_status ql_callback_gather(ql_problem *problem, const ql_fitness_callback *callback);
void ql_callback_encode(const ql_problem *problem, ql_writer *out);
ql_status ql_callback_decode(ql_problem *problem, ql_reader *in);

#endif
