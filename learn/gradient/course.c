/* From one epoch's weights to the next.
 *
 * Momentum is Nesterov's. It builds up while the loss falls, and is dropped when the loss rises (O'Donoghue
 * and Candes, 2015). The automatic rate is a "bold driver": it grows while the loss falls and shrinks when it
 * rises, which also anneals the noise of batches. Neither looks at the stop rules, so raising those changes
 * no epoch. */
#include "gradient/gradient.h"

#include <inttypes.h>
#include <math.h>
#include <quadlink/internal/random.h>
#include <stdlib.h>

#define FIRST_GROWTH 1.5 /* until the first setback has shown the scale */
#define GROWTH 1.02
#define SHRINKAGE 0.55
#define RETREAT_SHRINKAGE 0.3
#define RETREAT_LOSS 2.0 /* times the best */
#define LEAST_RATE 1e-12
#define MOST_RATE 1e3
#define DIVERGED_LOSS 1e3 /* times the first */

enum { YOUTH_EPOCHS = 200, YOUTH_STEPS = 5000, YOUTH_STALL = 80 };
enum {
    STORED_ARRAYS = 3,
    ARRAYS = 4,
    MOST_EPOCHS_ASTRAY = 10,
    FORGIVING_STEPS = 1000,
    FORGIVING_EPOCHS = 20
};

/* A unit's curvature is at most twice the sum of its inputs' variances, so this step cannot overshoot. */
static double cautious_rate(const ql_network *network) {
    size_t most_inputs = 0;
    for (size_t i = 0; i < network->layer_count; i++)
        most_inputs = network->layers[i].inputs > most_inputs ? network->layers[i].inputs : most_inputs;
    return 0.5 / (double)(most_inputs + 1);
}

static void forget_losses(ql_bearings *bearings) {
    bearings->first_loss = bearings->last_loss = bearings->best_loss = INFINITY;
    bearings->run = bearings->setbacks = bearings->astray = 0;
}

ql_status ql_course_create(const ql_trainer *trainer, void **state) {
    const ql_training *training = ql_training_of(trainer->problem);
    const ql_gradient_keys *keys = trainer->settings;
    size_t count = training->weight_count;
    ql_course *course = calloc(1, sizeof *course);
    if (!course)
        return ql_out_of_memory();
    course->weights = calloc(ARRAYS * count, sizeof *course->weights);
    course->sums = calloc(count, sizeof *course->sums);
    if (!course->weights || !course->sums) {
        ql_course_destroy(course);
        return ql_out_of_memory();
    }
    course->trainer = trainer;
    course->training = training;
    course->landing = course->weights + count;
    course->best = course->landing + count;
    course->penalised = course->best + count;
    course->bearings.rate = keys->rate > 0 ? keys->rate : cautious_rate(&training->network);
    forget_losses(&course->bearings);
    ql_fill_decay(&training->network, course->penalised);
    /* A linear model has no symmetry to break, and starts from zeros. */
    if (training->network.layer_count > 1) {
        course->bearings.young = training->dataset->output_kind == QL_OUTPUT_VALUES;
        ql_random random;
        ql_random_start(&random, (uint64_t)trainer->seed, 0, 0, QL_RANDOM_WEIGHTS);
        ql_training_draw_weights(training, &random, course->weights);
    }
    *state = course;
    return QL_OK;
}

void ql_course_destroy(void *state) {
    ql_course *course = state;
    if (!course)
        return;
    ql_blob_release(course->briefing);
    free(course->weights);
    free(course->sums);
    free(course);
}

static size_t weights_size(const ql_course *course) {
    return course->training->weight_count * sizeof(float);
}

void ql_course_save(const void *state, ql_writer *out) {
    const ql_course *course = state;
    ql_put_raw(out, &course->bearings, sizeof course->bearings);
    ql_put_raw(out, course->weights, STORED_ARRAYS * weights_size(course));
}

ql_status ql_course_load(void *state, ql_reader *in) {
    ql_course *course = state;
    ql_get_into(in, &course->bearings, sizeof course->bearings);
    ql_get_into(in, course->weights, STORED_ARRAYS * weights_size(course));
    in->failed |= ql_reader_left(in) > 0;
    return ql_reader_status(in, "the stored weights");
}

void ql_course_outdate(void *state) {
    ql_course *course = state;
    const ql_gradient_keys *keys = course->trainer->settings;
    if (isfinite(course->bearings.best_loss))
        memcpy(course->weights, course->best, weights_size(course));
    if (keys->rate == 0)
        course->bearings.rate = cautious_rate(&course->training->network);
    forget_losses(&course->bearings);
}

ql_status ql_course_brief(ql_course *course, size_t copies, ql_blob **briefing) {
    ql_blob_release(course->briefing);
    if (!(course->briefing = ql_blob_new(sizeof(ql_briefing) + copies * weights_size(course))))
        return ql_out_of_memory();
    ql_briefing *written = (ql_briefing *)course->briefing->data;
    written->epoch = course->bearings.epoch;
    written->rate = course->bearings.rate;
    written->decay = course->bearings.decay;
    memcpy(written->weights, course->weights, weights_size(course));
    course->score = (ql_shard_score){0};
    memset(course->sums, 0, course->training->weight_count * sizeof *course->sums);
    *briefing = ql_blob_hold(course->briefing);
    return QL_OK;
}

ql_status ql_course_fold(ql_course *course, ql_reader *output, double share) {
    ql_shard_score score;
    ql_get_into(output, &score, sizeof score);
    const float *values = share > 0 ? ql_get_raw(output, weights_size(course)) : NULL;
    QL_TRY(ql_reader_status(output, "a shard's result"));
    course->score.loss += score.loss;
    course->score.wrong |= score.wrong;
    for (size_t i = 0; values && i < course->training->weight_count; i++)
        course->sums[i] += share * values[i];
    return QL_OK;
}

static ql_status check_divergence(ql_course *course, double loss, ql_epoch *epoch) {
    ql_bearings *bearings = &course->bearings;
    uint64_t astray = loss > bearings->first_loss ? bearings->astray + 1 : 0;
    if (loss <= DIVERGED_LOSS * bearings->first_loss && astray < MOST_EPOCHS_ASTRAY) {
        bearings->astray = astray;
        return QL_OK;
    }
    const ql_gradient_keys *keys = course->trainer->settings;
    epoch->diverged = true;
    return ql_fail(
        QL_FAILED,
        "training diverged: by epoch %" PRIu64 " the loss had gone from %.3g to %.3g, because steps "
        "at search.rate %s overshoot; start again with a rate a tenth as large, or with rate: auto, "
        "the default, which finds its own",
        bearings->epoch, bearings->first_loss, isfinite(loss) ? loss : INFINITY, keys->given_rate->text);
}

static void scale_rate(ql_course *course, double factor) {
    const ql_gradient_keys *keys = course->trainer->settings;
    if (keys->rate == 0)
        course->bearings.rate = fmax(LEAST_RATE, fmin(course->bearings.rate * factor, MOST_RATE));
}

static void retreat(ql_course *course) {
    memcpy(course->weights, course->best, weights_size(course));
    course->bearings.last_loss = INFINITY;
    course->bearings.run = 0;
    course->bearings.setbacks++;
    scale_rate(course, RETREAT_SHRINKAGE);
}

/* The steps that a shard will have taken by the end of this epoch. */
static double steps_taken(const ql_course *course) {
    const ql_gradient_keys *keys = course->trainer->settings;
    double rows = (double)ql_shard_rows(course->trainer, 0);
    return (double)(course->bearings.epoch + 1) * (keys->batch ? ceil(rows / (double)keys->batch) : 1);
}

/* A regression's penalty takes the error that remains for noise. At first that is nearly all of the target,
 * and would flatten the network before it had found its curves. So a young one follows the plain loss. */
static void grow_up(ql_course *course) {
    ql_bearings *bearings = &course->bearings;
    if (bearings->young && (bearings->epoch >= YOUTH_EPOCHS || steps_taken(course) >= YOUTH_STEPS ||
                            bearings->epoch - bearings->best_epoch >= YOUTH_STALL)) {
        bearings->young = false;
        bearings->last_loss = INFINITY;
    }
}

double ql_course_decay(const ql_course *course) {
    return course->bearings.young ? 0
                                  : ql_training_decay(course->training, course->weights, course->score.loss);
}

/* The share by which the loss may rise without slowing the rate. Hidden units need long steps to find their
 * curves, and batches make the loss wander, so a network that still makes progress is let off. */
static double tolerance(const ql_course *course) {
    const ql_gradient_keys *keys = course->trainer->settings;
    const ql_bearings *bearings = &course->bearings;
    size_t rows = ql_shard_rows(course->trainer, 0);
    if (keys->batch == 0 || (size_t)keys->batch >= rows || course->training->network.layer_count == 1 ||
        bearings->epoch - bearings->best_epoch > FORGIVING_EPOCHS)
        return 0;
    return FORGIVING_STEPS / steps_taken(course);
}

static void advance(ql_course *course, double loss) {
    const ql_gradient_keys *keys = course->trainer->settings;
    ql_bearings *bearings = &course->bearings;
    if (loss > bearings->last_loss) {
        bearings->run = 0;
        bearings->setbacks++;
        if (loss > bearings->last_loss * (1 + tolerance(course)))
            scale_rate(course, SHRINKAGE);
    } else if (loss < bearings->last_loss && isfinite(bearings->last_loss)) {
        scale_rate(course, bearings->setbacks ? GROWTH : FIRST_GROWTH);
    }
    bearings->last_loss = loss;
    bearings->decay = ql_course_decay(course);
    double momentum = fmin(keys->momentum, (double)bearings->run / (double)(bearings->run + 3));
    bearings->run++;
    for (size_t i = 0; i < course->training->weight_count; i++) {
        double landing = course->sums[i];
        course->weights[i] =
            (float)(momentum > 0 ? landing + momentum * (landing - course->landing[i]) : landing);
        course->landing[i] = (float)landing;
    }
}

ql_status ql_course_conclude(ql_course *course, ql_epoch *epoch) {
    const ql_gradient_keys *keys = course->trainer->settings;
    ql_bearings *bearings = &course->bearings;
    double loss = ql_training_fitness(course->training, course->weights, course->score.loss, 0);
    if (!isfinite(bearings->first_loss)) {
        if (!isfinite(loss))
            return ql_fail(QL_FAILED,
                           "the starting weights give no finite loss; look for extreme values in the table");
        bearings->first_loss = loss;
    }
    if (keys->rate > 0)
        QL_TRY(check_divergence(course, loss, epoch));
    *epoch =
        (ql_epoch){.genome = ql_blob_copy(course->weights, weights_size(course)),
                   .loss = loss,
                   .solved = course->trainer->problem->solvable && !course->score.wrong && isfinite(loss),
                   .gradient_passes = 1};
    if (!epoch->genome)
        return ql_out_of_memory();
    if (loss < bearings->best_loss) {
        bearings->best_loss = loss;
        bearings->best_epoch = bearings->epoch;
        memcpy(course->best, course->weights, weights_size(course));
    }
    if (bearings->young)
        loss = ql_training_mean_loss(course->training, course->score.loss,
                                     course->training->dataset->train.rows);
    if (keys->rate > 0 || loss <= RETREAT_LOSS * bearings->best_loss)
        advance(course, loss);
    else
        retreat(course);
    bearings->epoch++;
    grow_up(course);
    return QL_OK;
}
