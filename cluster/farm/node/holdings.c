#include "farm/node/holdings.h"

#include "farm/id_map.h"
#include "farm/protocol.h"

#include <quadlink/internal/list.h>

struct ql_holding {
    ql_holdings *holdings;
    ql_held_task task;
    /* These are its node's while it runs, and do not change afterwards. */
    ql_time worth_holding_at;
    bool is_spoiled, has_output;
    QL_LIST(ql_extent) progress;
    ql_writer output, evidence;

    /* The lock guards the rest. */
    int users; /* the map, and the nodes that run it or answer from it */
    ql_holder_node *runner, *waiter;
    bool is_confirmed;
    uint32_t saves; /* when it was confirmed */
    TAILQ_ENTRY(ql_holding) entry;
};

struct ql_holdings {
    ql_spool spool;
    pthread_mutex_t lock;
    ql_id_map by_key;
    TAILQ_HEAD(, ql_holding) confirmed; /* the earliest first */
    LIST_HEAD(, ql_holder_node) nodes;
};

/* ---- The lock is held ---- */

static void let_go(ql_holding *holding) {
    if (--holding->users > 0)
        return;
    for (size_t i = 0; i < holding->progress.count; i++)
        ql_spool_drop(&holding->holdings->spool, holding->progress.items[i]);
    ql_list_free(&holding->progress);
    ql_writer_free(&holding->output);
    ql_writer_free(&holding->evidence);
    free(holding);
}

static void dismiss(ql_holder_node *node) {
    node->is_dismissed = true;
    ql_mailbox_close(node->life);
}

/* Without memory for the token the node could wait for ever, so it ends instead. */
static void wake(ql_holder_node *node) {
    if (ql_mailbox_post(node->wakeup, node) != QL_OK)
        ql_mailbox_close(node->life);
}

static void unconfirm(ql_holdings *holdings, ql_holding *holding) {
    if (holding->is_confirmed)
        TAILQ_REMOVE(&holdings->confirmed, holding, entry);
    holding->is_confirmed = false;
}

static void drop(ql_holdings *holdings, uint64_t key) {
    ql_holding *holding = ql_id_map_remove(&holdings->by_key, key);
    if (!holding)
        return;
    unconfirm(holdings, holding);
    if (holding->runner && holding->runner->is_orphan)
        dismiss(holding->runner);
    let_go(holding);
}

static bool is_held(const ql_holding *holding) {
    return ql_id_map_get(&holding->holdings->by_key, holding->task.key) == holding;
}

/* ---- The host and its nodes ---- */

ql_holdings *ql_holdings_new(void) {
    ql_holdings *holdings = malloc(sizeof *holdings);
    if (!holdings)
        return NULL;
    *holdings = (ql_holdings){.spool = QL_EMPTY_SPOOL, .lock = PTHREAD_MUTEX_INITIALIZER};
    TAILQ_INIT(&holdings->confirmed);
    return holdings;
}

void ql_holdings_free(ql_holdings *holdings) {
    if (!holdings)
        return;
    for (size_t i = 0; i < holdings->by_key.capacity; i++)
        if (holdings->by_key.slots[i].value)
            let_go(holdings->by_key.slots[i].value);
    ql_id_map_clear(&holdings->by_key);
    ql_spool_clear(&holdings->spool);
    pthread_mutex_destroy(&holdings->lock);
    free(holdings);
}

void ql_holdings_enrol(ql_holdings *holdings, ql_holder_node *node) {
    pthread_mutex_lock(&holdings->lock);
    LIST_INSERT_HEAD(&holdings->nodes, node, entry);
    pthread_mutex_unlock(&holdings->lock);
}

void ql_holdings_withdraw(ql_holdings *holdings, ql_holder_node *node) {
    pthread_mutex_lock(&holdings->lock);
    LIST_REMOVE(node, entry);
    pthread_mutex_unlock(&holdings->lock);
}

/* The next root counts its own saves, and may lack what this one had received. */
void ql_holdings_orphan(ql_holdings *holdings, const void *stay) {
    pthread_mutex_lock(&holdings->lock);
    while (!TAILQ_EMPTY(&holdings->confirmed))
        unconfirm(holdings, TAILQ_FIRST(&holdings->confirmed));
    ql_holder_node *node;
    LIST_FOREACH(node, &holdings->nodes, entry) {
        if (node->stay != stay)
            continue;
        node->is_orphan = true;
        if (node->running && is_held(node->running))
            wake(node);
        else
            dismiss(node);
    }
    pthread_mutex_unlock(&holdings->lock);
}

bool ql_holdings_has_nodes(ql_holdings *holdings, const void *stay) {
    pthread_mutex_lock(&holdings->lock);
    const ql_holder_node *node;
    LIST_FOREACH(node, &holdings->nodes, entry)
    if (node->stay == stay && node->is_orphan)
        break;
    pthread_mutex_unlock(&holdings->lock);
    return node != NULL;
}

size_t ql_holdings_list(ql_holdings *holdings, ql_writer *out) {
    pthread_mutex_lock(&holdings->lock);
    size_t count = holdings->by_key.count;
    for (size_t i = 0; out && i < holdings->by_key.capacity; i++) {
        const ql_holding *holding = holdings->by_key.slots[i].value;
        if (holding)
            ql_put_raw(out,
                       &(ql_held_task){holding->task.key, holding->runner ? holding->task.gpus : 0,
                                       holding->runner != NULL},
                       sizeof(ql_held_task));
    }
    pthread_mutex_unlock(&holdings->lock);
    return count;
}

/* ---- Running a task ---- */

ql_holding *ql_holding_begin(ql_holdings *holdings, ql_holder_node *node, const ql_task *task,
                             ql_time least_ns) {
    ql_holding *holding = malloc(sizeof *holding);
    if (!holding)
        return NULL;
    *holding = (ql_holding){
        holdings, {task->key, .gpus = task->given_gpus}, ql_after(least_ns), .users = 2, .runner = node};
    pthread_mutex_lock(&holdings->lock);
    bool added = !node->is_orphan;
    if (added) {
        drop(holdings, task->key);
        added = ql_id_map_add(&holdings->by_key, task->key, holding);
    }
    node->running = added ? holding : NULL;
    pthread_mutex_unlock(&holdings->lock);
    if (added)
        return holding;
    free(holding);
    return NULL;
}

/* Progress and output come once the work is done, so the first of them shows whether that was quick. */
static bool is_worth_holding(ql_holding *holding) {
    holding->is_spoiled |= ql_now() < holding->worth_holding_at;
    return !holding->is_spoiled;
}

void ql_holding_add_progress(ql_holding *holding, const void *data, size_t size) {
    ql_extent extent;
    if (is_worth_holding(holding) && ql_list_reserve(&holding->progress, 1) == QL_OK &&
        ql_spool_add(&holding->holdings->spool, data, size, &extent))
        holding->progress.items[holding->progress.count++] = extent;
    else
        holding->is_spoiled = true;
}

ql_writer *ql_holding_set_output(ql_holding *holding, const void *data, size_t size) {
    if (!is_worth_holding(holding))
        return NULL;
    ql_put_raw(&holding->output, data, size);
    holding->has_output = true;
    return &holding->evidence;
}

bool ql_holding_end(ql_holding *holding) {
    ql_holdings *holdings = holding->holdings;
    holding->has_output &= !holding->output.failed && !holding->evidence.failed;
    pthread_mutex_lock(&holdings->lock);
    ql_holder_node *node = holding->runner;
    holding->runner = NULL;
    node->running = NULL;
    if (node->is_orphan)
        dismiss(node);
    if (holding->waiter)
        wake(holding->waiter);
    bool stays = is_held(holding) && holding->has_output;
    if (!stays && is_held(holding)) {
        ql_id_map_remove(&holdings->by_key, holding->task.key);
        holding->users--;
    }
    let_go(holding);
    pthread_mutex_unlock(&holdings->lock);
    return stays;
}

/* ---- Answering from one ---- */

ql_status ql_holding_await(ql_holdings *holdings, ql_holder_node *node, uint64_t key, ql_holding **holding) {
    ql_status status = QL_OK;
    pthread_mutex_lock(&holdings->lock);
    ql_holding *found = ql_id_map_get(&holdings->by_key, key);
    if (found)
        found->users++;
    while (found && found->runner && status == QL_OK && !node->is_orphan) {
        found->waiter = node;
        pthread_mutex_unlock(&holdings->lock);
        status = ql_mailbox_take(node->wakeup, &(void *){NULL}, QL_FOREVER);
        pthread_mutex_lock(&holdings->lock);
        found->waiter = found->waiter == node ? NULL : found->waiter;
    }
    status = node->is_orphan ? QL_CANCELLED : status;
    *holding = found && status == QL_OK && found->has_output ? found : NULL;
    if (found && !*holding)
        let_go(found);
    pthread_mutex_unlock(&holdings->lock);
    return status;
}

size_t ql_holding_progress_count(const ql_holding *holding) {
    return holding->progress.count;
}

bool ql_holding_read_progress(const ql_holding *holding, size_t index, ql_writer *out) {
    return ql_spool_read(&holding->holdings->spool, holding->progress.items[index], out);
}

const ql_writer *ql_holding_output(const ql_holding *holding) {
    return &holding->output;
}

ql_reader ql_holding_evidence(const ql_holding *holding) {
    return ql_reader_of(holding->evidence.data, holding->evidence.size);
}

void ql_holding_let_go(ql_holding *holding) {
    ql_holdings *holdings = holding->holdings;
    pthread_mutex_lock(&holdings->lock);
    let_go(holding);
    pthread_mutex_unlock(&holdings->lock);
}

/* ---- Giving them up ---- */

void ql_holdings_drop(ql_holdings *holdings, uint64_t key) {
    pthread_mutex_lock(&holdings->lock);
    drop(holdings, key);
    pthread_mutex_unlock(&holdings->lock);
}

void ql_holdings_confirm(ql_holdings *holdings, const ql_holder_node *node, uint64_t key, uint32_t saves) {
    pthread_mutex_lock(&holdings->lock);
    ql_holding *holding = node->is_orphan ? NULL : ql_id_map_get(&holdings->by_key, key);
    if (holding && !holding->runner && !holding->is_confirmed) {
        holding->is_confirmed = true;
        holding->saves = saves;
        TAILQ_INSERT_TAIL(&holdings->confirmed, holding, entry);
    }
    pthread_mutex_unlock(&holdings->lock);
}

/* The first save after a result has arrived may come before the master's caller has collected it. */
void ql_holdings_release(ql_holdings *holdings, const ql_holder_node *node, uint32_t saves) {
    pthread_mutex_lock(&holdings->lock);
    for (ql_holding *first = TAILQ_FIRST(&holdings->confirmed), *next;
         first && !node->is_orphan && ql_number_after(saves, first->saves + 1); first = next) {
        next = TAILQ_NEXT(first, entry);
        drop(holdings, first->task.key);
    }
    pthread_mutex_unlock(&holdings->lock);
}
