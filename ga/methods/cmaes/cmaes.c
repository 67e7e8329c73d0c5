/* CMA-ES as a series of runs, each with twice the population of the last (Auger and Hansen, 2005). A run
 * opens with a generation from the whole space, and centres its distribution on the best of that. */
#include "methods/cmaes/fold.h"
#include "methods/cmaes/gaussian.h"
#include "methods/cmaes/sample.h"
#include "methods/cmaes/watch.h"
#include "methods/population.h"
#include "methods/selection.h"
#include "space/network.h"

#include <math.h>
#include <quadlink/internal/compute.h>
#include <quadlink/internal/memory.h>
#include <stdlib.h>

/* The population stops growing before a generation takes more than this, on any machine. */
#define MOST_GENERATION_BYTES ((size_t)256 << 20)
/* The generations' worth of ranks that a sample loses for lying a whole range behind a mirror. */
#define OVERSHOOT_LOSS 50.0
/* As a share of a range, the widest step around a good point from outside. Wider ones would lose it again. */
#define NEAR_STEP 0.03
/* What a generation without a slope does to the steps of a network's weights. */
#define PLATEAU_WIDENING 1.3
/* An update of more multiplications than this would hold up the node's other processes. */
#define WORK_WORTH_A_THREAD 1e6
enum { NORMALS_WORTH_A_THREAD = 4096 };

/* ---- The state ---- */

typedef struct {
    const ql_method *method;
    const ql_cmaes_keys *keys;
    uint32_t island;
    size_t first_size;

    uint64_t next_id;
    uint64_t restarts;
    bool centred; /* the run's opening generation has been told */
    ql_gaussian gaussian;
    ql_watch watch;
    ql_population living; /* the last generation, or its mean */

    size_t room; /* for this many candidates in the next four */
    ql_ranking ranking;
    ql_recipe *recipes;
    float *normals;
    double *demerits;
    ql_blob *centre, *root; /* copies of the distribution for recipes; NULL once they are out of date */
} strategy;

static size_t generation_size(const strategy *self) {
    enum { RECORD_BYTES = 256 };
    size_t size = self->first_size, each = self->method->problem->genome_size + RECORD_BYTES;
    for (uint64_t i = 0; i < self->restarts && i < (uint64_t)self->keys->doublings; i++)
        size *= 2 * size <= MOST_GENERATION_BYTES / each ? 2 : 1;
    return size;
}

static void free_room(strategy *self) {
    ql_ranking_clear(&self->ranking);
    free(self->recipes);
    free(self->normals);
    free(self->demerits);
}

static ql_status make_room(strategy *self, size_t size) {
    if (size <= self->room)
        return QL_OK;
    free_room(self);
    self->room = 0;
    self->recipes = calloc(size, sizeof *self->recipes);
    self->normals = calloc(size, self->keys->dimension * sizeof *self->normals);
    self->demerits = calloc(size, sizeof *self->demerits);
    ql_population larger;
    bool enough = ql_ranking_start(&self->ranking, self->method->problem, size) == QL_OK;
    if (ql_population_start(&larger, self->method->problem, size) != QL_OK || !enough || !self->recipes ||
        !self->normals || !self->demerits) {
        ql_population_clear(&larger);
        return ql_out_of_memory();
    }
    ql_population_add(&larger, self->living.members, self->living.count);
    ql_population_clear(&self->living);
    self->living = larger;
    self->room = size;
    return QL_OK;
}

static void destroy(void *state) {
    strategy *self = state;
    if (!self)
        return;
    free_room(self);
    ql_population_clear(&self->living);
    ql_gaussian_clear(&self->gaussian);
    ql_blob_release(self->centre);
    ql_blob_release(self->root);
    free(self);
}

static ql_status create(const ql_method *method, size_t population, uint32_t island, void **state) {
    const ql_cmaes_keys *keys = method->settings;
    bool full = keys->covariance == QL_COVARIANCE_FULL;
    *state = NULL;
    QL_TRY(ql_memory_check(ql_gaussian_memory(keys->dimension, full) + 1.5 * ql_method_memory(method),
                           "the distribution of CMA-ES, with its population,"));
    strategy *self = malloc(sizeof *self);
    if (!self)
        return ql_out_of_memory();
    *self = (strategy){.method = method, .keys = keys, .island = island, .first_size = population};
    ql_status status = ql_gaussian_start(&self->gaussian, keys->dimension, full);
    if (status == QL_OK)
        status = make_room(self, population);
    if (status == QL_OK)
        *state = self;
    else
        destroy(self);
    return status;
}

/* ---- Proposing ---- */

static ql_status publish(strategy *self) {
    const ql_gaussian *gaussian = &self->gaussian;
    size_t row_bytes = gaussian->n * sizeof(double);
    if (!self->centre)
        self->centre = ql_blob_copy(gaussian->mean, 2 * row_bytes);
    if (!self->root && gaussian->root)
        self->root = ql_blob_copy(gaussian->root, gaussian->n * row_bytes);
    return self->centre && (self->root || !gaussian->root) ? QL_OK : ql_out_of_memory();
}

static ql_recipe recipe_for(const strategy *self, uint64_t id) {
    if (self->centred)
        return (ql_recipe){.input_count = self->root ? 2 : 1, .inputs = {self->centre, self->root}};
    return id < self->first_size ? ql_founder(self->method, id) : (ql_recipe){0};
}

/* Under noise the best sample is merely lucky, and the mean is far nearer the optimum. So it is scored as
 * each generation's last candidate, and stands for the population when the finalists are chosen. */
static bool scores_mean(const strategy *self) {
    return self->centred && self->method->problem->noisy;
}

static ql_status propose(void *state, const ql_request *request, const ql_recipe **recipes, size_t *count) {
    strategy *self = state;
    size_t size = *count = ql_proposal_size(self->method, request, generation_size(self));
    if (size == 0)
        return QL_OK;
    QL_TRY(make_room(self, size));
    if (self->centred)
        QL_TRY(publish(self));
    for (size_t i = 0; i < size; i++) {
        self->recipes[i] = recipe_for(self, self->next_id + i);
        self->recipes[i].id = self->next_id + i;
        self->recipes[i].island = self->island;
    }
    if (scores_mean(self))
        self->recipes[size - 1].variant = QL_CMAES_MEAN;
    *recipes = self->recipes;
    return QL_OK;
}

/* ---- Learning ---- */

/* Much wider, and the folds would make samples uniform, so that selection could no longer narrow them. An
 * integer must still reach its neighbours now and then, or it would freeze while the reals converge. */
static void confine(strategy *self) {
    ql_gaussian *gaussian = &self->gaussian;
    double grains = fmin(0.25, 0.5 / sqrt((double)gaussian->n) + 0.1);
    for (ql_axis axis = ql_first_axis(self->method->problem->space); axis.parameter; ql_next_axis(&axis)) {
        double deviation = gaussian->deviation[axis.index];
        double least = grains * ql_axis_grain(&axis, ql_fold(&axis, gaussian->mean[axis.index]));
        double allowed = ql_clamp(deviation, least, QL_WIDEST_STEP * ql_real_width(axis.parameter));
        if (allowed != deviation)
            ql_gaussian_set_deviation(gaussian, axis.index, allowed);
    }
}

/* A network's weights begin in a small part of their range. */
static double starting_width(const ql_axis *axis) {
    double spread = ql_gene_spread(axis->parameter, axis->gene);
    return spread > 0 ? spread / QL_WIDE_STEP : ql_real_width(axis->parameter);
}

static void centre_on(strategy *self, const ql_scored *best) {
    double step = self->restarts ? QL_WIDE_STEP : self->keys->step_size;
    for (ql_axis axis = ql_first_axis(self->method->problem->space); axis.parameter; ql_next_axis(&axis)) {
        self->gaussian.mean[axis.index] = ql_unfold(&axis, ql_axis_get(&axis, best->genome->data));
        self->gaussian.deviation[axis.index] = step * starting_width(&axis);
    }
    confine(self);
    self->centred = true;
}

/* Noise hides the way down once the steps are small. A larger population averages it out, from where the
 * smaller one got to, and longer steps show the slope again. */
static void restart(strategy *self, bool in_place) {
    enum { WIDENING = 8 };
    self->restarts++;
    self->watch = (ql_watch){0};
    self->centred = in_place;
    if (!in_place) {
        ql_gaussian_reset(&self->gaussian);
        return;
    }
    for (ql_axis axis = ql_first_axis(self->method->problem->space); axis.parameter; ql_next_axis(&axis)) {
        double *deviation = &self->gaussian.deviation[axis.index];
        *deviation *= WIDENING;
        /* Steps much longer than its weights would undo all that a network has learnt. */
        if (axis.parameter->kind == &ql_network_genes)
            *deviation = fmin(*deviation, ql_gene_spread(axis.parameter, axis.gene));
    }
    confine(self);
}

static void draw_normals_again(size_t begin, size_t end, void *state) {
    const strategy *self = state;
    for (size_t i = begin; i < end; i++)
        self->demerits[i] =
            ql_cmaes_draw_again(self->method, &self->recipes[i], self->normals + i * self->gaussian.n);
    ql_compute_pace();
}

static int compare_demerits(const void *left, const void *right, void *context) {
    const double *demerits = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    if (demerits[a] != demerits[b])
        return demerits[a] < demerits[b] ? -1 : 1;
    return (a > b) - (a < b);
}

/* A wide distribution that sees the mirror images as well settles on the mirror between them, and loses the
 * trend of a rugged landscape. So samples far behind one lose ranks. The loss vanishes with the steps. */
static void demote_overshoots(strategy *self, size_t successes) {
    uint32_t *order = self->ranking.order;
    double loss = OVERSHOOT_LOSS * (double)successes / sqrt((double)self->gaussian.n);
    for (size_t rank = 0; rank < successes; rank++)
        self->demerits[order[rank]] = (double)rank + loss * self->demerits[order[rank]];
    qsort_r(order, successes, sizeof *order, compare_demerits, self->demerits);
}

typedef struct {
    ql_gaussian *gaussian;
    ql_lesson lesson;
} update;

static void run_update(void *arg) {
    update *work = arg;
    ql_gaussian_learn(work->gaussian, &work->lesson);
}

/* The genomes are folded and rounded, so the steps are drawn again instead of being read from them. A failure
 * leaves the distribution as it was. */
static ql_status learn(strategy *self, ql_lesson lesson) {
    ql_gaussian *gaussian = &self->gaussian;
    QL_TRY(ql_compute_in_parallel(lesson.count, NORMALS_WORTH_A_THREAD / gaussian->n + 1, draw_normals_again,
                                  self));
    demote_overshoots(self, lesson.successes);
    update work = {.gaussian = gaussian, .lesson = lesson};
    if (ql_gaussian_work(gaussian, lesson.count) > WORK_WORTH_A_THREAD)
        return ql_compute_on_own_thread(run_update, &work);
    run_update(&work);
    return QL_OK;
}

/* The mean came from candidates that could be scored, so there are more of those nearer to it. */
static void retreat(ql_gaussian *gaussian) {
    for (size_t i = 0; i < gaussian->n; i++)
        gaussian->deviation[i] *= 0.7;
}

/* A reward is often the same for all the networks that never reach the goal. The ranks are then chance, and
 * weights have no range that says how far to look, so the search spreads until it finds a difference. */
static void leave_plateau(strategy *self) {
    for (ql_axis axis = ql_first_axis(self->method->problem->space); axis.parameter; ql_next_axis(&axis))
        if (axis.parameter->kind == &ql_network_genes)
            self->gaussian.deviation[axis.index] *= PLATEAU_WIDENING;
}

static ql_status continue_run(strategy *self, const ql_scored *generation, const uint32_t *order,
                              size_t count) {
    const ql_problem *problem = self->method->problem;
    ql_lesson lesson = {.normals = self->normals, .order = order, .count = count};
    size_t finished = 0;
    for (size_t i = 0; i < count; i++) {
        finished += !generation[i].failed;
        lesson.successes += !generation[i].failed || generation[i].pruned;
    }
    ql_level best = ql_level_of(problem, &generation[order[0]]);
    ql_level median = ql_level_of(problem, &generation[order[finished / 2]]);
    if (lesson.successes > 0)
        QL_TRY(learn(self, lesson));
    else
        retreat(&self->gaussian);
    if (finished > 1 && ql_levels_match(problem, best, median))
        leave_plateau(self);
    confine(self);
    ql_watch_note(&self->watch, problem, best, median);
    if (ql_watch_is_stalled(&self->watch, problem, self->gaussian.n, count))
        restart(self, problem->noisy && lesson.successes > 0);
    return QL_OK;
}

/* A point from outside was not drawn from the distribution, so its rank says nothing of the step that it
 * replaced. A few such ranks are only noise. If one of them is the best, the search moves there. */
static ql_status follow(strategy *self, const ql_recipe *recipes, const ql_scored *generation,
                        const uint32_t *order, size_t count) {
    size_t outside = 0;
    for (size_t i = 0; i < count; i++)
        outside += recipes[i].variant == QL_VARIANT_OUTSIDE;
    if (recipes[order[0]].variant != QL_VARIANT_OUTSIDE || generation[order[0]].failed)
        return 2 * outside <= count ? continue_run(self, generation, order, count) : QL_OK;
    ql_gaussian *gaussian = &self->gaussian;
    for (ql_axis axis = ql_first_axis(self->method->problem->space); axis.parameter; ql_next_axis(&axis)) {
        gaussian->mean[axis.index] = ql_unfold(&axis, ql_axis_get(&axis, generation[order[0]].genome->data));
        ql_gaussian_set_deviation(gaussian, axis.index,
                                  fmin(gaussian->deviation[axis.index], NEAR_STEP * starting_width(&axis)));
    }
    confine(self);
    self->watch = (ql_watch){0};
    return QL_OK;
}

static ql_status observe(void *state, const ql_recipe *recipes, const ql_scored *generation, size_t count) {
    strategy *self = state;
    if (count != generation_size(self) || count > self->room)
        return ql_fail(QL_MISUSE, "CMA-ES must be told of the whole generation that it proposed");
    /* The steps are drawn again by id, and a method that runs this one may have changed the ids. */
    for (size_t i = 0; i < count; i++)
        self->recipes[i].id = recipes[i].id;
    ql_random ties;
    ql_random_start(&ties, (uint64_t)self->method->seed, self->island, self->next_id, QL_RANDOM_TIES);
    size_t samples = count - scores_mean(self);
    ql_ranking_set(&self->ranking, generation, samples, &ties);
    const uint32_t *order = ql_ranking_best(&self->ranking, samples);
    if (self->centred)
        QL_TRY(follow(self, recipes, generation, order, samples));
    else if (!generation[order[0]].failed)
        centre_on(self, &generation[order[0]]);
    if (!ql_gaussian_is_sound(&self->gaussian))
        restart(self, false);

    ql_population_empty(&self->living);
    size_t first = samples < count && !generation[samples].failed ? samples : 0;
    ql_population_add(&self->living, generation + first, count - first);
    self->next_id += count;
    ql_blob_release(self->centre);
    self->centre = NULL;
    /* Between decompositions the hosts keep the matrix that they have. */
    if (self->gaussian.waited == 0) {
        ql_blob_release(self->root);
        self->root = NULL;
    }
    return QL_OK;
}

/* ---- The other steps ---- */

static size_t members(const void *state, const ql_scored **living) {
    const strategy *self = state;
    *living = self->living.members;
    return self->living.count;
}

/* The distribution depends on no score, and follows the optimum if that has moved. */
static ql_status revalue(void *state, const ql_scored *living, size_t count) {
    strategy *self = state;
    for (size_t i = 0; i < count; i++)
        ql_population_replace(&self->living, i, &living[i]);
    self->watch = (ql_watch){0};
    return QL_OK;
}

static void save(const void *state, ql_writer *out) {
    const strategy *self = state;
    ql_put_u64(out, self->next_id);
    ql_put_u64(out, self->restarts);
    ql_put_u8(out, self->centred);
    ql_gaussian_save(&self->gaussian, out);
    ql_watch_save(&self->watch, out);
    ql_population_save(&self->living, out);
}

static ql_status load(void *state, ql_reader *in) {
    strategy *self = state;
    self->next_id = ql_get_u64(in);
    self->restarts = ql_get_u64(in);
    uint8_t centred = ql_get_u8(in);
    self->centred = centred;
    ql_gaussian_load(&self->gaussian, in);
    ql_watch_load(&self->watch, in);
    in->failed |= centred > 1 || self->restarts > self->next_id;
    QL_TRY(ql_reader_status(in, "the saved state of CMA-ES"));
    QL_TRY(make_room(self, generation_size(self)));
    return ql_population_load(&self->living, in);
}

const ql_method_type ql_method_cmaes = {.name = "cmaes",
                                        .keys = {ql_cmaes_settings},
                                        .defaults = ql_cmaes_defaults,
                                        .configure = ql_cmaes_configure,
                                        .create = create,
                                        .destroy = destroy,
                                        .propose = propose,
                                        .make = ql_cmaes_make,
                                        .can_make = ql_cmaes_can_make,
                                        .observe = observe,
                                        .members = members,
                                        .revalue = revalue,
                                        .save = save,
                                        .load = load};
