/* Starting a lost host again. */
#include "launch/callbacks.h"
#include "launch/children/child.h"

#include <signal.h>

#define FIRST_PAUSE (2 * QL_SECOND)
#define LONGEST_PAUSE (300 * QL_SECOND)

void ql_child_plan_restart(ql_child *child) {
    child->pause = child->pause == 0                  ? FIRST_PAUSE
                   : child->pause < LONGEST_PAUSE / 2 ? 2 * child->pause
                                                      : LONGEST_PAUSE;
    child->starts_at = ql_after(child->pause);
    child->dropped_logins = 0;
    ql_child_reset(child);
}

/* ssh may take hours to notice that its machine has died. The host, if it lives, needs no login to come back.
 */
static void end_stale_login(ql_child *child) {
    if (!child->cut_at)
        child->cut_at = ql_after(FIRST_PAUSE);
    if (ql_now() < child->cut_at)
        return;
    child->detached = child->settings->may_outlive;
    ql_child_signal(child, SIGKILL);
}

static void report_false_start(ql_child *child) {
    if (child->pause > 0 && !child->admitted && !child->spare && child->failure &&
        (!child->is_missed || child->login_refused))
        ql_say(child->settings->callbacks, "%s could not start again, %s: %s", child->name,
               child->login_refused ? "and is given up" : "and will be tried at growing intervals",
               child->failure);
    child->is_missed |= child->pause > 0 && !child->admitted && !child->spare;
    free(child->failure);
    child->failure = NULL;
}

/* A host that has stayed for a good while is not one that fails as soon as it starts. Repeating a refused
 * login could get the user banned. */
void ql_child_keep_seat_filled(ql_child *child) {
    if (child->seat_is_filled) {
        child->filled_at = child->filled_at ? child->filled_at : ql_now();
        child->cut_at = 0;
        child->is_missed = false;
        return;
    }
    if (child->filled_at && ql_now() - child->filled_at > LONGEST_PAUSE)
        child->pause = 0;
    if (child->filled_at && child->pid == 0)
        child->starts_at = ql_after(FIRST_PAUSE);
    child->filled_at = 0;
    if (child->ended) {
        report_false_start(child);
        if (!child->login_refused)
            ql_child_plan_restart(child);
    } else if (child->admitted && child->host->ssh) {
        end_stale_login(child);
    }
}
