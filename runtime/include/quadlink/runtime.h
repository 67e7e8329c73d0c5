/* Lightweight processes that talk over rendezvous channels, in the manner of occam.
 *
 * Many processes share a few threads. A process keeps its thread until it waits or yields, and may resume on
 * another one. Its errno, floating-point environment and C++ exceptions go with it. Other thread-local
 * variables do not survive a call that can wait, and a mutex must not be held across one. Put such code, and
 * any that blocks or needs a large stack, in ql_blocking.
 *
 * A call that can wait works only in a process, and answers QL_MISUSE elsewhere. In a cancelled process it
 * answers QL_CANCELLED at once. QL_TIMEOUT and QL_CANCELLED always mean that nothing was delivered. */
#ifndef QUADLINK_RUNTIME_H
#define QUADLINK_RUNTIME_H

#include <quadlink/status.h>

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The C library lets compilers keep errno's address across calls, and after a wait that address may be
 * another thread's. So wherever this header is included, each use of errno finds the address again. The
 * function is not static, or a program's own inline functions could not use errno. */
extern inline __attribute__((gnu_inline, always_inline)) int *ql_errno_address(void) {
    int *(*volatile locate)(void) = __errno_location;
    return locate();
}
#undef errno
#define errno (*ql_errno_address())

/* ---- Running ---- */

/* Zero means the default, in every field. */
typedef struct {
    int threads;        /* scheduler threads, at most 1,024; the default is the cores this program may use */
    size_t stack_size;  /* bytes for each process, 16 KiB to 1 GiB, touched lazily; the default is 256 KiB */
    bool virtual_clock; /* simulate: one thread, and time that moves only when every process waits */
    uint64_t seed;      /* decides the order in which ready processes run on the virtual clock */
    uint64_t reserved[8]; /* room for later settings; must be zero */
} ql_settings;

/* Runs `body` as the first process, named "main". NULL settings are the defaults. Call it from an ordinary
 * thread, as often as you like.
 *
 * When `body` returns, the processes that remain are cancelled, and ql_run returns once all have ended. If
 * nothing can ever run again, every process is cancelled in the same way so that it can clean up, the result
 * is QL_DEADLOCK, and ql_error_text names each process and what it awaited. */
ql_status ql_run(void (*body)(void *), void *arg, const ql_settings *settings);

/* The caller's runtime's scheduler threads; 1 outside a runtime. */
int ql_thread_count(void);

/* ---- Time ---- */

/* Nanoseconds on the runtime's clock. Deadlines are absolute, or QL_FOREVER. With one that has passed, such
 * as 0, a call succeeds only if it need not wait, and lets other processes run before it answers QL_TIMEOUT.
 */
typedef int64_t ql_time;

#define QL_FOREVER INT64_MAX
#define QL_MICROSECOND INT64_C(1000)
#define QL_MILLISECOND INT64_C(1000000)
#define QL_SECOND INT64_C(1000000000)

/* CLOCK_MONOTONIC, or the virtual clock, which starts at 0. Works outside a runtime too. */
ql_time ql_now(void);
/* The deadline that lies `duration` from now. It never overflows. */
ql_time ql_after(ql_time duration);
ql_status ql_sleep(ql_time duration);
ql_status ql_sleep_until(ql_time deadline);
/* Simulated computing: occupies the caller's processor on the virtual clock. Nothing on the real clock. */
ql_status ql_charge(ql_time work);

/* ---- Processes ---- */

typedef struct ql_group ql_group;

/* A group owns the processes spawned in it. One made by a process is nested in that process's own group.
 * NULL if memory is short. */
ql_group *ql_group_new(void);
/* For members spawned from now on. 0 is the runtime's setting. */
ql_status ql_group_set_stack_size(ql_group *group, size_t size);
/* The first 31 bytes of `name` are copied, for reports. A cancelled group takes no new members. The process
 * starts with a copy of the caller's floating-point environment. */
ql_status ql_spawn(ql_group *group, const char *name, void (*body)(void *), void *arg);
/* occam's PAR: waits until every member has ended, whatever the result, since members often use the caller's
 * variables. If the caller is cancelled, so is the group, and the result is QL_CANCELLED. */
ql_status ql_group_join(ql_group *group);
/* Cancels, for the rest of the run, the members and the groups nested in this one: their waits answer
 * QL_CANCELLED, and they should then return. It does not wait, and any thread may call it. Accepts NULL. */
void ql_group_cancel(ql_group *group);
/* Cancels and awaits any members that remain. Accepts NULL. A member cannot free its own group, nor can a
 * blocking call on the virtual clock free one that has members: the group then stays. */
void ql_group_free(ql_group *group);

/* Whether the calling process is cancelled. Works inside ql_blocking too. */
bool ql_cancelled(void);
/* Lets the other ready processes run first. */
ql_status ql_yield(void);

/* Runs `call` on an ordinary thread with an ordinary stack while other processes go on, and waits for it to
 * return, even if cancelled meanwhile. QL_OK means that it ran. On the virtual clock, outside a runtime and
 * inside another blocking call, it runs on the caller's thread. Like any call, it shares the caller's errno
 * and floating-point environment. */
ql_status ql_blocking(void (*call)(void *), void *arg);
/* Inside ql_blocking: a descriptor that becomes readable once the process is cancelled. Poll it, but neither
 * read nor close it. Elsewhere it is -1, which poll ignores. */
int ql_cancel_descriptor(void);

/* Calls `body` for chunks [begin, end) that together cover [0, count) once, on all threads. Chunks begin at
 * multiples of `grain` and are that long, except the last; 0 lets the runtime choose. They run one after
 * another in the caller when there is one chunk or one thread, on the virtual clock, and outside a process.
 * Each starts with the caller's floating-point modes, and the flags that it raises become the caller's.
 * QL_CANCELLED means that some may have been left out. */
ql_status ql_parallel_for(size_t count, size_t grain, void (*body)(size_t begin, size_t end, void *arg),
                          void *arg);

/* How a loop's chunks are dealt to the threads. The chunks themselves are the same, given a grain. */
typedef enum {
    QL_SCHEDULE_DYNAMIC, /* one at a time, to whichever thread is free: for uneven work */
    QL_SCHEDULE_STATIC,  /* one equal run of neighbours for each thread: the cheapest, for even work */
    QL_SCHEDULE_GUIDED   /* runs that shrink with what is left: for many small chunks of uneven work */
} ql_loop_schedule;

/* ql_parallel_for, whose schedule is dynamic, with a choice of schedule. */
ql_status ql_parallel_for_scheduled(size_t count, size_t grain, ql_loop_schedule schedule,
                                    void (*body)(size_t begin, size_t end, void *arg), void *arg);

/* A loop that adds up `width` numbers. `body` adds its chunk's terms to `sums`, which start at zero and share
 * no cache line with another thread's. The chunks' sums are then added in order, and stored in `totals`.
 *
 * The chunks depend on `count`, `grain` and `width` alone, so the totals have the same bits for any schedule
 * and any number of threads. There are at most 1,024, each a multiple of `grain` long except the last; a
 * grain of 0 is 1. After a failure `totals` is unchanged. */
ql_status ql_parallel_sum(size_t count, size_t grain, ql_loop_schedule schedule,
                          void (*body)(size_t begin, size_t end, double *sums, void *arg), void *arg,
                          double *totals, size_t width);

/* ---- Messages ---- */

#define QL_MESSAGE_LIMIT ((size_t)1 << 30)

/* A buffer that changes owner instead of being copied. These four calls work on any thread. */
typedef struct ql_message ql_message;

/* The bytes are not cleared. NULL if memory is short or `size` is past QL_MESSAGE_LIMIT. */
ql_message *ql_message_new(size_t size);
/* Aligned to 16 bytes. The owner may change them. */
void *ql_message_data(const ql_message *message);
size_t ql_message_size(const ql_message *message);
/* Accepts NULL. */
void ql_message_free(ql_message *message);

/* ---- Channels ---- */

/* One-way. A send ends when the message is received, or is in the channel's buffer if it has one. Either form
 * of send meets either form of receive. */
typedef struct ql_channel ql_channel;

typedef enum {
    QL_UNSHARED = 0,
    QL_SHARED_SENDERS = 1,
    QL_SHARED_RECEIVERS = 2,
    QL_SHARED_BOTH = 3
} ql_sharing;

/* For one sender and one receiver at a time: a second that finds the first waiting gets QL_MISUSE. NULL if
 * memory is short. */
ql_channel *ql_channel_new(void);
/* Any number of processes may wait at a shared end, and are served in order of arrival. */
ql_channel *ql_channel_new_shared(ql_sharing sharing);
/* Holds up to `capacity` messages, of any sizes, so that a send waits only while it is full. With 0 it is
 * unbuffered. NULL if memory is short. */
ql_channel *ql_channel_new_buffered(size_t capacity, ql_sharing sharing);
/* Wakes both ends; from then on they answer QL_CLOSED, once receivers have had what is in the buffer. It may
 * be repeated, and any thread may call it. */
void ql_channel_close(ql_channel *channel);
/* Nobody may be using the channel, or use it again. What is in its buffer is freed. A link's channels are
 * left alone. Accepts NULL. */
void ql_channel_free(ql_channel *channel);

ql_status ql_send(ql_channel *channel, const void *data, size_t size, ql_time deadline);
/* A buffer that is too short gets QL_TOO_BIG, with the size needed in *size, and the message stays. `size`
 * may be NULL. */
ql_status ql_receive(ql_channel *channel, void *buffer, size_t capacity, size_t *size, ql_time deadline);

/* After QL_OK the message is the receiver's. After anything else it is still the caller's. */
ql_status ql_send_message(ql_channel *channel, ql_message *message, ql_time deadline);
/* The caller frees *message, which is NULL after a failure. */
ql_status ql_receive_message(ql_channel *channel, ql_message **message, ql_time deadline);

/* ---- Descriptors ---- */

typedef enum { QL_READABLE = 1, QL_WRITABLE = 2 } ql_readiness;

/* Waits, as poll does, until a read or a write would not block, which includes the end of the file and an
 * error. It takes no thread. Keep the descriptor open meanwhile; one that is not open gets QL_MISUSE. */
ql_status ql_wait_descriptor(int descriptor, ql_readiness readiness, ql_time deadline);

/* ---- Choice ---- */

/* Fill in a guard that receives. The three calls below make the other kinds. */
typedef struct {
    ql_channel *channel; /* NULL turns the guard off */
    void *buffer;
    size_t capacity, size; /* `size` is set in the chosen guard */
    ql_message **message;  /* if set, takes the message whole instead of filling the buffer */
} ql_guard;

/* In a guard from these calls, change only `channel`, to turn it off or to send elsewhere. The bytes are read
 * during the ALT, so a guard can be used again. A message stays the caller's unless its guard is chosen with
 * QL_OK. */
ql_guard ql_send_guard(ql_channel *channel, const void *data, size_t size);
ql_guard ql_send_message_guard(ql_channel *channel, ql_message *message);
/* Ready when ql_wait_descriptor would return. Choosing it reads and writes nothing. */
ql_guard ql_descriptor_guard(int descriptor, ql_readiness readiness);

/* occam's ALT: carries out exactly one of the guards, and sets *chosen to its index. A closed or lost
 * channel is a ready guard, and so is a message that is too big: they set *chosen and give their status.
 * After a timeout or cancellation *chosen is `count`. ql_alt is fair: no ready guard is passed over for ever.
 * ql_pri_alt takes the first that is ready. */
ql_status ql_alt(ql_guard *guards, size_t count, size_t *chosen, ql_time deadline);
ql_status ql_pri_alt(ql_guard *guards, size_t count, size_t *chosen, ql_time deadline);

#ifdef __cplusplus
}
#endif

#endif
