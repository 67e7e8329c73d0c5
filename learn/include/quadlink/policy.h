/* The forward pass of a network that a job evolves, for the fitness that scores it. With
 *
 *     parameters:
 *       policy: {network: {inputs: 6, hidden: [8], outputs: 1}}
 *
 * a library's fitness is, in outline:
 *
 *     ql_policy *policy;
 *     if (ql_policy_new(getenv("QL_SHAPE_policy"), x, count, &policy) != QL_OK)
 *         return 1;
 *     while (is_alive(&world)) {
 *         ql_policy_run(policy, world.observation, &action);
 *         values[0] += advance(&world, action);
 *     }
 *     ql_policy_free(policy);
 *
 * Weights, inputs and arithmetic are rounded to 32-bit floats. The outputs have the same bits on every
 * processor, and are those that `quadlink predict` gives with the saved model.
 *
 * A shape is text: the number of inputs, and then each layer's units, separated by spaces, as in "6 8 1". A
 * layer's activation is tanh unless it is named, as in "6 8:relu 1:linear". The others are sigmoid and, for
 * the last layer, softmax. Commands, workers and libraries find each network's shape in the variable
 * QL_SHAPE_NAME.
 *
 * The calls need no runtime. One thread at a time may use a policy. Link with the library quadlink-ga. */
#ifndef QUADLINK_POLICY_H
#define QUADLINK_POLICY_H

#include <quadlink/status.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ql_policy ql_policy;

/* How many places a network takes in a fitness's `x`. It is 0 if the text is no shape. */
size_t ql_policy_weight_count(const char *shape);

/* Copies the weights, which lie layer after layer, and in each layer unit after unit, every unit's input
 * weights followed by its bias. A bad or NULL shape, a `count` that does not fit it, and a weight that is not
 * finite, as those of an absent parameter are not, are QL_INVALID. */
ql_status ql_policy_new(const char *shape, const double *weights, size_t count, ql_policy **policy);
/* Accepts NULL. */
void ql_policy_free(ql_policy *policy);

size_t ql_policy_input_count(const ql_policy *policy);
size_t ql_policy_output_count(const ql_policy *policy);

/* The outputs for one row of inputs. It allocates nothing and cannot fail. */
void ql_policy_run(ql_policy *policy, const double *inputs, double *outputs);
/* The same for rows that lie one after another, which is several times quicker for each. The arrays must not
 * overlap. */
void ql_policy_run_rows(ql_policy *policy, const double *inputs, size_t rows, double *outputs);

/* Writes the network as a model.json, in place of any file at `path`. */
ql_status ql_policy_save(const ql_policy *policy, const char *path);

#ifdef __cplusplus
}
#endif

#endif
