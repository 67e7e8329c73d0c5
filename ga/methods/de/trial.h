/* How a recipe of differential evolution becomes a trial. */
#ifndef GA_METHODS_DE_TRIAL_H
#define GA_METHODS_DE_TRIAL_H

#include <quadlink/internal/method.h>

/* A recipe's inputs: the trial is the target, moved towards the leader and along plus less minus. */
enum { QL_DE_TARGET, QL_DE_LEADER, QL_DE_PLUS, QL_DE_MINUS, QL_DE_INPUTS };
/* Its arguments: the length of that move, and the share of the axes that make it. */
enum { QL_DE_LENGTH, QL_DE_SHARE };

/* A recipe with no inputs is drawn from the whole space. */
void ql_de_make(const ql_method *method, const ql_recipe *recipe, void *genome);
bool ql_de_can_make(const ql_method *method, const ql_recipe *recipe);

#endif
