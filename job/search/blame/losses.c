/* A candidate can take its host down, as by using up its memory. Hosts are also lost for other reasons, and
 * take all their trials with them, so the first two losses prove nothing. The third attempt decides: it has a
 * host to itself, and waits until no host has been lost for a while.
 *
 * The death of the root counts too, against the trials that the journal shows to have been running there. */
#include "search/blame/blame.h"

#include <stdio.h>

#define CALM_NS (2 * QL_SECOND)

ql_status ql_losses_submit(ql_blame *blame, ql_trials trial) {
    ql_trial *state = &trial.batch->trials[trial.first];
    if (ql_attempts_of(trial)->losses < QL_LOSSES_OF_A_SUSPECT)
        return ql_crowd_submit(blame, trial);
    ql_attempts_of(trial)->at_most = 0;
    if (state->losses != QL_LOSSES_OF_A_SUSPECT)
        return ql_list_append(&blame->suspects, trial.batch->scored[trial.first].id);
    /* The count came from the journal, which must now forget it. */
    return ql_attempt_void(blame, trial);
}

static ql_status condemn(ql_blame *blame, ql_trials trial, int node, int host) {
    ql_attempts *attempts = ql_attempts_of(trial);
    attempts->retry = ql_step_retries(blame, ql_step_of(trial));
    ql_trace trace = {.status = "failed", .cause = QL_HOST_KILLER_CAUSE};
    return ql_attempt_fail(blame, trial, node, host, trace, &(bool){false});
}

ql_status ql_losses_add(ql_blame *blame, ql_trials trial, const ql_task_result *loss) {
    uint32_t losses = ++ql_attempts_of(trial)->losses;
    return losses > QL_LOSSES_OF_A_SUSPECT ? condemn(blame, trial, loss->node, loss->host)
                                           : ql_attempt_void(blame, trial);
}

/* ---- A host to itself ---- */

static void free_host(ql_blame *blame, int host) {
    blame->hosts.items[host].suspect = 0;
    blame->hosts.items[host].suspect_sent = false;
    blame->isolating--;
    ql_blame_update_host(blame, host);
}

void ql_losses_end_isolation(ql_blame *blame, uint64_t id) {
    for (size_t host = 0; blame->isolating > 0 && host < blame->hosts.count; host++)
        if (blame->hosts.items[host].suspect == 1 + id)
            free_host(blame, (int)host);
}

/* The one with least to finish first, and the root only if no other works. -1 if all are taken. */
static int choose_host(const ql_blame *blame, uint32_t step) {
    const ql_host_state *hosts = blame->hosts.items;
    int best = -1;
    bool has_choice = false;
    for (int host = 1; (size_t)host < blame->hosts.count; host++) {
        if (!ql_host_suits(blame, host, step, step) || hosts[host].broken || hosts[host].retires)
            continue;
        has_choice = true;
        if (!hosts[host].suspect && (best < 0 || hosts[host].running < hosts[best].running))
            best = host;
    }
    return has_choice                                                                    ? best
           : hosts[0].suspect || hosts[0].broken || !ql_host_suits(blame, 0, step, step) ? -1
                                                                                         : 0;
}

static ql_status assign_hosts(ql_blame *blame) {
    for (size_t i = 0; i < blame->suspects.count;) {
        uint64_t id = blame->suspects.items[i];
        ql_trials trial = ql_study_find(blame->study, id);
        bool decided = trial.count == 0 || ql_attempts_of(trial)->losses > QL_LOSSES_OF_A_SUSPECT;
        int host =
            decided || blame->now - blame->calm_since < CALM_NS ? -1 : choose_host(blame, ql_step_of(trial));
        if (!decided && host < 0) {
            i++;
            continue;
        }
        ql_list_remove(&blame->suspects, i, 1);
        if (decided) {
            QL_TRY(trial.count ? condemn(blame, trial, 0, 0) : QL_OK);
            continue;
        }
        blame->hosts.items[host].suspect = 1 + id;
        blame->isolating++;
        ql_blame_update_host(blame, host);
    }
    return QL_OK;
}

ql_status ql_losses_tend(ql_blame *blame) {
    for (int host = 0; blame->isolating > 0 && (size_t)host < blame->hosts.count; host++) {
        const ql_host_state *state = &blame->hosts.items[host];
        if (state->suspect && !state->suspect_sent &&
            (state->broken || !ql_farm_has_host(blame->farm, host))) {
            QL_TRY(ql_list_append(&blame->suspects, state->suspect - 1));
            free_host(blame, host);
        }
    }
    QL_TRY(blame->suspects.count > 0 ? ql_check_every_step_has_host(blame) : QL_OK);
    QL_TRY(assign_hosts(blame));
    for (int host = 0; blame->isolating > 0 && (size_t)host < blame->hosts.count; host++) {
        ql_host_state *state = &blame->hosts.items[host];
        if (!state->suspect || state->suspect_sent || state->running > 0 || state->control)
            continue;
        ql_trials trial = ql_study_find(blame->study, state->suspect - 1);
        state->suspect_sent = true;
        ql_attempts_of(trial)->only = ql_choose_host(host);
        QL_TRY(ql_attempt_send(blame, trial));
    }
    return QL_OK;
}

ql_status ql_losses_release(ql_blame *blame) {
    for (int host = 0; (size_t)host < blame->hosts.count; host++) {
        const ql_host_state *state = &blame->hosts.items[host];
        if (state->suspect && !state->suspect_sent) {
            QL_TRY(ql_list_append(&blame->suspects, state->suspect - 1));
            free_host(blame, host);
        }
    }
    while (blame->suspects.count > 0)
        QL_TRY(ql_attempt_void(blame,
                               ql_study_find(blame->study, blame->suspects.items[--blame->suspects.count])));
    return QL_OK;
}

ql_time ql_losses_due(const ql_blame *blame) {
    ql_time calm = blame->calm_since + CALM_NS;
    return blame->suspects.count > 0 && calm > blame->now ? calm : QL_FOREVER;
}
