#include "tradeoff.h"
#include "trial.h"

#include <quadlink/internal/islands.h>
#include <quadlink/topology.h>

enum { POPULATION = 6, MEMBERS = POPULATION + 1, MOST_ISLANDS = 5 };

typedef struct {
    trial run;
    void *state;
    uint64_t next_id;
} world;

static void found(world *self, const char *shape) {
    *self = (world){0};
    assert_ok(trial_start(&self->run, "x: {real: [0, 1e6]}", "builtin: sphere",
                          "model: islands, population: 6, elites: 1, migration_interval: 2", 1));
    ql_topology *topology;
    assert_ok(ql_topology_new(shape, &topology));
    ql_island_links links[32];
    int count = ql_topology_node_count(topology);
    assert_in_range(count, 1, sizeof links / sizeof *links);
    for (int node = 0; node < count; node++)
        for (int link = 0; link < QL_LINKS; link++)
            links[node].peers[link] = ql_topology_peer(topology, node, link);
    assert_ok(ql_islands_create(self->run.method, links, (size_t)count, &self->state));
    ql_topology_free(topology);
}

static void end(world *self) {
    ql_islands_steps.destroy(self->state);
    trial_end(&self->run);
}

/* Candidate 0 is a champion that nothing else comes near, so its travels can be followed. */
static void live_a_generation(world *self) {
    const ql_recipe *recipes;
    size_t count;
    ql_scored generation[MOST_ISLANDS * POPULATION];
    double values[MOST_ISLANDS * POPULATION];
    assert_ok(ql_islands_steps.propose(self->state, &(ql_request){0}, &recipes, &count));
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(recipes[i].id, self->next_id++);
        assert_int_equal(recipes[i].island, i / POPULATION);
        double x = (double)recipes[i].id;
        values[i] = recipes[i].id == 0 ? -1 : x;
        generation[i] =
            (ql_scored){.id = recipes[i].id, .genome = ql_blob_copy(&x, sizeof x), .values = &values[i]};
    }
    assert_ok(ql_islands_steps.observe(self->state, recipes, generation, count));
    for (size_t i = 0; i < count; i++)
        ql_blob_release(generation[i].genome);
}

/* A bit for each island that the champion lives on. */
static unsigned reached(const world *self) {
    const ql_scored *members;
    unsigned islands = 0;
    for (size_t i = ql_islands_steps.members(self->state, &members); i-- > 0;) {
        if (members[i].id != 0)
            continue;
        assert_false(islands >> i / MEMBERS & 1);
        islands |= 1U << i / MEMBERS;
    }
    return islands;
}

static void check_travels(const char *shape, const unsigned *expected) {
    world self;
    found(&self, shape);
    live_a_generation(&self);
    for (; *expected; expected++) {
        live_a_generation(&self);
        assert_int_equal(reached(&self), *expected);
    }
    end(&self);
}

static void a_champion_crosses_one_link_at_each_migration(void **state) {
    (void)state;
    check_travels("chain:4", (unsigned[]){0x3, 0x3, 0x7, 0x7, 0xf, 0xf, 0});
    check_travels("ring:5", (unsigned[]){0x13, 0x13, 0x1f, 0});
    check_travels("tree:5", (unsigned[]){0xf, 0xf, 0x1f, 0});
    check_travels("ring:2", (unsigned[]){0x3, 0x3, 0x3, 0});
    check_travels("ring:1", (unsigned[]){0x1, 0x1, 0x1, 0});
}

static void saved_islands_keep_their_wiring_and_refuse_damage(void **state) {
    (void)state;
    world first, second;
    found(&first, "chain:4");
    for (int i = 0; i < 3; i++)
        live_a_generation(&first);
    ql_writer saved = {0};
    ql_islands_steps.save(first.state, &saved);
    for (size_t size = 0; size < saved.size; size += 7) {
        found(&second, "tree:2");
        ql_reader part = ql_reader_of(saved.data, size);
        assert_fails(ql_islands_steps.load(second.state, &part), QL_INVALID, "saved");
        end(&second);
    }
    found(&second, "tree:2");
    ql_reader whole = ql_reader_of(saved.data, saved.size);
    assert_ok(ql_islands_steps.load(second.state, &whole));
    second.next_id = first.next_id;
    live_a_generation(&second);
    assert_int_equal(reached(&second), 0x7);
    ql_writer_free(&saved);
    end(&first);
    end(&second);
}

static void save_after_migrating(int64_t migrants, ql_writer *saved) {
    world self;
    found(&self, "ring:5");
    self.run.method->migrants = migrants;
    for (int i = 0; i < 1000; i++)
        live_a_generation(&self);
    ql_islands_steps.save(self.state, saved);
    end(&self);
}

static void the_most_migrants_that_a_job_may_ask_for_are_all_the_members(void **state) {
    (void)state;
    ql_writer all = {0}, most = {0};
    save_after_migrating(MEMBERS, &all);
    save_after_migrating(1000000000, &most);
    assert_int_equal(most.size, all.size);
    assert_memory_equal(most.data, all.data, all.size);
    ql_writer_free(&all);
    ql_writer_free(&most);
}

/* NSGA-II ranks its members anew when it proposes, and the history's mean is summed in their order. */
static void islands_that_are_saved_after_proposing_load_their_members_in_the_same_order(void **state) {
    (void)state;
    tradeoff job;
    assert_ok(tradeoff_start(&job, "--", "model: islands, population: 8"));
    ql_island_links links;
    for (int link = 0; link < QL_ISLAND_LINKS; link++)
        links.peers[link] = -1;
    void *first, *second;
    assert_ok(ql_islands_create(job.method, &links, 1, &first));
    ql_random random;
    ql_random_start(&random, 1, 0, 0, QL_RANDOM_SELECT);
    for (int generation = 0; generation < 8; generation++) {
        const ql_recipe *recipes;
        size_t count;
        assert_ok(ql_islands_steps.propose(first, &(ql_request){0}, &recipes, &count));
        ql_writer saved = {0};
        ql_islands_steps.save(first, &saved);
        ql_reader in = ql_reader_of(saved.data, saved.size);
        assert_ok(ql_islands_create(job.method, &links, 1, &second));
        assert_ok(ql_islands_steps.load(second, &in));
        const ql_scored *before, *after;
        size_t living = ql_islands_steps.members(first, &before);
        assert_int_equal(ql_islands_steps.members(second, &after), living);
        for (size_t i = 0; i < living; i++)
            assert_int_equal(after[i].id, before[i].id);
        ql_islands_steps.destroy(second);
        ql_writer_free(&saved);

        ql_scored children[8];
        for (size_t i = 0; i < count; i++)
            children[i] = *tradeoff_random_candidate(&job, &random, 0);
        assert_ok(ql_islands_steps.observe(first, recipes, children, count));
    }
    ql_islands_steps.destroy(first);
    tradeoff_end(&job);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_champion_crosses_one_link_at_each_migration),
        cmocka_unit_test(saved_islands_keep_their_wiring_and_refuse_damage),
        cmocka_unit_test(the_most_migrants_that_a_job_may_ask_for_are_all_the_members),
        cmocka_unit_test(islands_that_are_saved_after_proposing_load_their_members_in_the_same_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
