/* The search for the penalty. It is weakened while that lowers the loss on the held-out rows, and turns the
 * other way after a round that does not. Nothing here looks at the stop rules, so raising those changes no
 * round. */
#include "adam/adam.h"

#include <math.h>
#include <quadlink/internal/maths.h>
#include <stdlib.h>

#define PENALTY_FACTOR 4.0
/* A round is kept if it gains this share of the loss, and one of these of the baseline's loss. A loss near 0
 * still matters to a curve, but no longer changes a class. */
#define LEAST_GAIN 0.007
#define LEAST_CLASS_GAIN 0.004
#define LEAST_VALUE_GAIN 0.0002
#define OVERFITTED_TRUST 0.7
/* A table that gains from weaker penalties has detail to learn, so its rounds grow longer. */
#define GROWTH 1.2
#define MOST_GROWTH 3.0
#define UNFITTED 0.9     /* of the baseline's loss */
#define RESTART_WORK 2e6 /* steps times a member's weights */
#define RESTART_PENALTY 0.001
#define RESTART_SPREAD 3.0
#define FIT_WORTH_ROWS 6.0

/* Members that have fitted next to nothing may need finer detail than their smooth start can reach. They get
 * one long round from sharper weights, with hardly any penalty. Classes can be so finely interleaved that
 * even then no row is told by the others. Holding rows out is of no more use, so the members go on to fit
 * them all, and their low trust keeps the probabilities near the baseline's. */
typedef enum { STAGE_SMOOTH, STAGE_RESTART, STAGE_RESTARTED, STAGE_ALL_ROWS } stage;

/* What is stored, beside the members. */
typedef struct {
    uint64_t round;
    uint64_t stage;
    /* Of the kept members. The merit is infinite while there are none. */
    double merit, fitted_loss, penalty, trust;
    double factor; /* by which the next round changes the penalty */
    double steps;  /* of the next round */
} bearings;

typedef struct {
    const ql_trainer *trainer;
    ql_network member;
    size_t member_size;
    bearings at;
    float *baseline, *kept, *tried;
    double baseline_loss;
    ql_round_score score;
} rounds;

static size_t members_size(const rounds *self) {
    return ql_shard_count(self->trainer) * self->member_size;
}

/* The output sums that ignore the inputs. A standardised target's are 0. */
static void find_baseline(rounds *self, const ql_training *training) {
    const ql_dataset *dataset = training->dataset;
    self->baseline_loss = dataset->output_kind == QL_OUTPUT_VALUES;
    for (size_t unit = 0; dataset->output_kind != QL_OUTPUT_VALUES && unit < dataset->output_count; unit++) {
        double count = 0.5;
        for (size_t row = 0; row < dataset->train.rows; row++)
            count += dataset->train.targets[row * dataset->output_count + unit];
        double share = count / ((double)dataset->train.rows + 1);
        double rest = dataset->output_kind == QL_OUTPUT_BITS ? ql_log(1 - share) : 0;
        self->baseline[unit] = (float)(ql_log(share) - rest);
        self->baseline_loss += training->loss == QL_SQUARED_ERROR
                                   ? ql_training_mean_loss(training, share * (1 - share), 1)
                                   : -share * ql_log(share) - (1 - share) * rest;
    }
}

void ql_rounds_outdate(void *state) {
    rounds *self = state;
    const ql_training *training = ql_training_of(self->trainer->problem);
    self->at = (bearings){.round = self->at.round,
                          .merit = INFINITY,
                          .penalty = training->penalty,
                          .trust = 1,
                          .factor = 1,
                          .steps = (double)((const ql_adam_keys *)self->trainer->settings)->steps};
}

static ql_status furnish(rounds *self) {
    const ql_training *training = ql_training_of(self->trainer->problem);
    QL_TRY(ql_member_shape(self->trainer, &self->member));
    self->member_size = ql_network_weight_count(&self->member) * sizeof(float);
    self->baseline = calloc(training->dataset->output_count, sizeof *self->baseline);
    self->kept = calloc(1, members_size(self));
    self->tried = calloc(1, members_size(self));
    if (!self->baseline || !self->kept || !self->tried)
        return ql_out_of_memory();
    find_baseline(self, training);
    ql_rounds_outdate(self);
    return QL_OK;
}

ql_status ql_rounds_create(const ql_trainer *trainer, void **state) {
    rounds *self = calloc(1, sizeof *self);
    if (!self)
        return ql_out_of_memory();
    self->trainer = trainer;
    ql_status status = furnish(self);
    if (status == QL_OK)
        *state = self;
    else
        ql_rounds_destroy(self);
    return status;
}

void ql_rounds_destroy(void *state) {
    rounds *self = state;
    if (!self)
        return;
    free(self->member.layers);
    free(self->baseline);
    free(self->kept);
    free(self->tried);
    free(self);
}

void ql_rounds_save(const void *state, ql_writer *out) {
    const rounds *self = state;
    ql_put_raw(out, &self->at, sizeof self->at);
    ql_put_raw(out, self->kept, members_size(self));
}

ql_status ql_rounds_load(void *state, ql_reader *in) {
    rounds *self = state;
    ql_get_into(in, &self->at, sizeof self->at);
    ql_get_into(in, self->kept, members_size(self));
    in->failed |= ql_reader_left(in) > 0 || !(self->at.steps >= 1 && self->at.steps <= 1e12);
    return ql_reader_status(in, "the stored weights");
}

static ql_round plan_round(const rounds *self) {
    const bearings *at = &self->at;
    ql_round round = {.number = at->round, .steps = (uint64_t)at->steps, .penalty = at->penalty * at->factor};
    if (!isfinite(at->merit))
        round.spread = 1;
    round.all_rows = at->stage == STAGE_ALL_ROWS ? 1U : 0U;
    if (at->stage == STAGE_RESTART) {
        double weights = (double)ql_network_weight_count(&self->member);
        round.steps = (uint64_t)fmax(at->steps, RESTART_WORK / weights);
        round.penalty = ql_training_of(self->trainer->problem)->penalty * RESTART_PENALTY;
        round.spread = RESTART_SPREAD;
    }
    return round;
}

ql_status ql_rounds_brief(void *state, ql_blob **briefing) {
    rounds *self = state;
    size_t outputs = ql_output_layer(&self->member)->units;
    if (!(*briefing = ql_blob_new(sizeof(ql_round_briefing) + outputs * sizeof(float) + members_size(self))))
        return ql_out_of_memory();
    ql_round_briefing *written = (ql_round_briefing *)(*briefing)->data;
    written->round = plan_round(self);
    memcpy(written->values, self->baseline, outputs * sizeof(float));
    memcpy(written->values + outputs, self->kept, members_size(self));
    self->score = (ql_round_score){0};
    return QL_OK;
}

ql_status ql_rounds_fold(void *state, size_t shard, ql_reader *output) {
    rounds *self = state;
    ql_round_score score;
    ql_get_into(output, &score, sizeof score);
    ql_get_into(output, (char *)self->tried + shard * self->member_size, self->member_size);
    QL_TRY(ql_reader_status(output, "a shard's result"));
    for (size_t i = 0; i < QL_TRUSTS; i++)
        self->score.losses[i] += score.losses[i];
    self->score.fitted_loss += score.fitted_loss;
    self->score.fitted_rows += score.fitted_rows;
    self->score.held_out_rows += score.held_out_rows;
    self->score.rows_seen += score.rows_seen;
    return QL_OK;
}

/* Mean losses. */
typedef struct {
    double held_out, fitted, trust;
} outcome;

static outcome outcome_of(const rounds *self) {
    const ql_training *training = ql_training_of(self->trainer->problem);
    const ql_round_score *score = &self->score;
    size_t best = 0;
    for (size_t i = 1; i < QL_TRUSTS; i++)
        best = score->losses[i] < score->losses[best] ? i : best;
    return (outcome){.held_out = ql_training_mean_loss(training, score->losses[best], score->held_out_rows),
                     .fitted = ql_training_mean_loss(training, score->fitted_loss, score->fitted_rows),
                     .trust = self->at.stage == STAGE_ALL_ROWS ? self->at.trust : ql_trusts[best]};
}

static bool classifies(const rounds *self) {
    return ql_training_dataset(self->trainer->problem)->output_kind != QL_OUTPUT_VALUES;
}

/* The held-out loss, but for the classes that `stage` tells of. Fitting those is worth as much as the
 * baseline loses on a few rows, so it outweighs only a gain that could be luck. */
static double merit_of(const rounds *self, outcome found) {
    double worth = FIT_WORTH_ROWS / (double)self->score.held_out_rows;
    if (self->at.stage == STAGE_ALL_ROWS)
        return self->at.merit - worth * (self->at.fitted_loss - found.fitted);
    if (self->at.stage == STAGE_RESTART && classifies(self))
        return fmin(found.held_out, self->baseline_loss - worth * (self->baseline_loss - found.fitted));
    return found.held_out;
}

static bool is_gain(const rounds *self, outcome found) {
    double least = (classifies(self) ? LEAST_CLASS_GAIN : LEAST_VALUE_GAIN) * self->baseline_loss;
    if (self->at.stage == STAGE_ALL_ROWS)
        return found.fitted + least < self->at.fitted_loss;
    return merit_of(self, found) * (1 + LEAST_GAIN) + least < self->at.merit;
}

static void keep_round(rounds *self, outcome found) {
    const ql_adam_keys *keys = self->trainer->settings;
    bearings *at = &self->at;
    ql_round round = plan_round(self);
    float *spare = self->kept;
    self->kept = self->tried;
    self->tried = spare;
    at->merit = merit_of(self, found);
    at->fitted_loss = found.fitted;
    at->trust = found.trust;
    at->penalty = round.penalty;
    at->steps = (double)round.steps;
    double unfitted = UNFITTED * self->baseline_loss;
    if (at->stage == STAGE_RESTART && classifies(self) && found.held_out > unfitted) {
        at->stage = STAGE_ALL_ROWS;
        at->factor = 1;
    } else if (round.spread > 0) {
        bool overfits =
            at->stage == STAGE_SMOOTH && found.trust <= OVERFITTED_TRUST && found.fitted < unfitted;
        at->factor = overfits ? PENALTY_FACTOR : 1 / PENALTY_FACTOR;
    } else if (at->factor < 1 && at->steps < MOST_GROWTH * (double)keys->steps) {
        at->steps *= GROWTH;
    }
}

static void judge_round(rounds *self) {
    bearings *at = &self->at;
    outcome found = outcome_of(self);
    if (is_gain(self, found))
        keep_round(self, found);
    else if (at->stage != STAGE_RESTART)
        at->factor = 1 / at->factor;
    if (at->stage == STAGE_RESTART)
        at->stage = STAGE_RESTARTED;
    else if (at->stage == STAGE_SMOOTH && at->round > 0 &&
             fmin(found.fitted, at->fitted_loss) > UNFITTED * self->baseline_loss)
        at->stage = STAGE_RESTART;
}

ql_status ql_rounds_conclude(void *state, ql_epoch *epoch) {
    rounds *self = state;
    const ql_training *training = ql_training_of(self->trainer->problem);
    const ql_adam_keys *keys = self->trainer->settings;
    judge_round(self);
    if (!isfinite(self->at.merit))
        return ql_fail(QL_FAILED, "training gives no finite loss; lower search.rate, or look for extreme "
                                  "values in the table");
    self->at.round++;
    size_t rows = training->dataset->train.rows, shards = ql_shard_count(self->trainer);
    *epoch = (ql_epoch){.genome = ql_blob_new(training->problem.genome_size),
                        .loss = self->at.merit,
                        .gradient_passes = (uint32_t)((self->score.rows_seen + rows - 1) / rows)};
    if (!epoch->genome)
        return ql_out_of_memory();
    size_t count = keys->average ? shards : 1;
    float *weights = (float *)epoch->genome->data;
    ql_average_members(&self->member, self->kept + (shards - count) * self->member_size / sizeof(float),
                       count, &training->network, weights);
    ql_apply_trust(&training->network, self->baseline, (float)self->at.trust, weights);
    return QL_OK;
}
