/* Computing for long inside a process without holding the others up, and accounting for that time. */
#ifndef QUADLINK_INTERNAL_PACE_H
#define QUADLINK_INTERNAL_PACE_H

#include <quadlink/runtime.h>

/* Call it every few tens of microseconds; it costs about a reading of the clock. It lets due timers and
 * wake-ups from other threads run, and yields once the process has computed for about a millisecond, so the
 * caller may resume on another thread. False once the process is cancelled. Outside a runtime, inside
 * ql_blocking and on the virtual clock it only tells of cancellation. */
bool ql_pace(void);

/* Advances like ql_now, except while this process is set aside in ql_pace or ql_yield, or queues for its
 * simulated processor. The difference of two readings is the true time of the computing between them. */
ql_time ql_work_clock(void);

/* The real clock, even beside the virtual one. All of a machine's programs share it. */
ql_time ql_real_now(void);

/* A hint from a process that is about to compute for a while: the processes that it has just woken or
 * spawned go to idle threads now, instead of up to a millisecond later. */
void ql_offer_work(void);

/* A hint from a process that has just waited for a long time, or a short one, for work outside the runtime.
 * Until the next such hint says otherwise, idle threads sleep at once: spinning would save microseconds of
 * many milliseconds, and take a core from that work. */
void ql_note_outside_work(ql_time lasted);

#endif
