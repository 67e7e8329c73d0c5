#include "adam/adam.h"

#include <stdlib.h>

ql_status ql_member_shape(const ql_trainer *trainer, ql_network *member) {
    const ql_network *model = ql_training_network(trainer->problem);
    size_t parts = ((const ql_adam_keys *)trainer->settings)->average ? ql_shard_count(trainer) : 1;
    *member = (ql_network){.layers = calloc(model->layer_count, sizeof(ql_layer)),
                           .layer_count = model->layer_count};
    if (!member->layers)
        return ql_out_of_memory();
    for (size_t i = 0; i < model->layer_count; i++) {
        member->layers[i] = model->layers[i];
        member->layers[i].inputs /= i > 0 ? parts : 1;
        member->layers[i].units /= i + 1 < model->layer_count ? parts : 1;
    }
    return QL_OK;
}
