/* Members side by side are one wider network, in which no weight joins the units of two members. */
#include "adam/adam.h"

void ql_apply_trust(const ql_network *network, const float *baseline, float trust, float *weights) {
    const ql_layer *layer = ql_output_layer(network);
    weights += ql_network_weight_count(network) - ql_layer_weight_count(layer);
    for (size_t unit = 0; unit < layer->units; unit++, weights += layer->inputs + 1) {
        for (size_t i = 0; i <= layer->inputs; i++)
            weights[i] *= trust;
        weights[layer->inputs] += (1 - trust) * baseline[unit];
    }
}

static void add_member(const ql_network *member, const float *from, size_t place, size_t count,
                       const ql_network *model, float *weights) {
    for (size_t i = 0; i < member->layer_count; i++) {
        const ql_layer *own = &member->layers[i], *whole = &model->layers[i];
        bool last = i + 1 == member->layer_count;
        size_t first_unit = last ? 0 : place * own->units, first_input = i == 0 ? 0 : place * own->inputs;
        float share = last ? 1 / (float)count : 1;
        for (size_t unit = 0; unit < own->units; unit++) {
            float *to = weights + (first_unit + unit) * (whole->inputs + 1);
            for (size_t input = 0; input < own->inputs; input++)
                to[first_input + input] += share * *from++;
            to[whole->inputs] += share * *from++;
        }
        weights += ql_layer_weight_count(whole);
    }
}

void ql_average_members(const ql_network *member, const float *members, size_t count, const ql_network *model,
                        float *weights) {
    memset(weights, 0, ql_network_weight_count(model) * sizeof *weights);
    for (size_t i = 0; i < count; i++)
        add_member(member, members + i * ql_network_weight_count(member), i, count, model, weights);
}
