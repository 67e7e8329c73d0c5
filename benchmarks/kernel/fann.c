#include "../rounds.h"
#include "peers.h"

#include <floatfann.h>

/* FANN keeps its weights in our order. Its sigmoid doubles the sum, which a steepness of 0.5 undoes. */
fann_peer fann_peer_open(const workload *work) {
    shape size = work->size;
    struct fann *network =
        fann_create_standard(3, (unsigned)size.inputs, (unsigned)size.hidden, (unsigned)size.outputs);
    require(network && fann_get_total_connections(network) == work->weight_count,
            "FANN made no network of this shape");
    fann_set_activation_function_hidden(network, FANN_SIGMOID);
    fann_set_activation_function_output(network, FANN_SIGMOID);
    fann_set_activation_steepness_hidden(network, 0.5F);
    fann_set_activation_steepness_output(network, 0.5F);
    memcpy(network->weights, work->weights[0], work->weight_count * sizeof(float));
    return (fann_peer){.work = work, .network = network};
}

void fann_peer_close(fann_peer *peer) {
    fann_destroy(peer->network);
}

/* FANN's own sum is a float, which is too coarse for a long table. */
void fann_peer_score(void *opaque) {
    fann_peer *peer = opaque;
    const ql_patterns *patterns = &peer->work->patterns;
    shape size = peer->work->size;
    peer->loss = 0;
    for (size_t row = 0; row < size.rows; row++) {
        const float *outputs = fann_run(peer->network, patterns->inputs + row * size.inputs);
        const float *targets = patterns->targets + row * size.outputs;
        for (size_t i = 0; i < size.outputs; i++)
            peer->loss += (outputs[i] - targets[i]) * (outputs[i] - targets[i]);
    }
}
