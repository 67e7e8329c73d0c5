/* Carries out the policy, on a thread that runs one of Slurm's commands at a time.
 *
 *     submitter.c   the thread, and the commands' words
 *     decisions.c   what to submit, rest and cancel
 *     records.c     what is known of each job
 *     request.c     the user's options, and the batch script
 *     files.c       the private folder
 *     command.c     running a command
 *     replies.c     reading what it prints
 *
 * `lock` guards the policy, and is never held over a command or a file. */
#include "launch/callbacks.h"
#include "submit/command.h"
#include "submit/files.h"
#include "submit/policy.h"
#include "submit/request.h"

#include <quadlink/internal/pace.h>

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define COMMAND_PATIENCE (120 * QL_SECOND)
/* For a command that the user is waiting for, at the start or the end of the run. */
#define SHORT_PATIENCE (10 * QL_SECOND)

struct ql_submitter {
    ql_launch_callbacks callbacks;
    const atomic_bool *interrupted;
    ql_word_list words; /* empty if it only cancels */
    char *program;
    ql_submit_files folder;
    bool (*is_replaced)(void *root);
    void *root;
    ql_writer script;

    pthread_t thread;
    bool has_thread;
    atomic_bool closing;
    atomic_bool has_errand; /* there is a job to submit or to cancel */
    pthread_mutex_t lock;
    pthread_cond_t wakeup;
    ql_submit_policy policy;

    /* The thread's own, once there is one. */
    ql_writer output, messages; /* of the latest command */
    ql_time cancel_from;
    bool may_have_jobs;
    bool squeue_fails, said_scancel_fails;
};

/* ---- How long a command may take ---- */

static bool at_start(void *context, ql_time waited) {
    return waited > SHORT_PATIENCE || *((ql_submitter *)context)->interrupted;
}

static bool while_changing(void *context, ql_time waited) {
    return waited > (((ql_submitter *)context)->closing ? SHORT_PATIENCE : COMMAND_PATIENCE);
}

static bool while_polling(void *context, ql_time waited) {
    const ql_submitter *submitter = context;
    return submitter->closing || waited > (submitter->has_errand ? SHORT_PATIENCE : COMMAND_PATIENCE);
}

static bool after_cancelling(void *context, ql_time waited) {
    (void)context;
    return waited > QL_SECOND;
}

/* ---- The commands ---- */

typedef bool patience(void *context, ql_time waited);

static ql_status run(ql_submitter *submitter, const char *const *words, const char *input,
                     patience *gives_up) {
    ql_writer_free(&submitter->output);
    ql_writer_free(&submitter->messages);
    return ql_slurm_run(&(ql_slurm_command){words, input, gives_up, submitter}, &submitter->output,
                        &submitter->messages);
}

/* Our options come last, and so override the user's. */
static ql_status run_sbatch(ql_submitter *submitter, const char *const *ours, size_t count,
                            const char *script, patience *gives_up) {
    const ql_word_list *theirs = &submitter->words;
    const char **words = (const char **)calloc(theirs->count + count + 1, sizeof *words);
    if (!words)
        return ql_out_of_memory();
    for (size_t i = 0; i < theirs->count + count; i++)
        words[i] = i < theirs->count ? theirs->items[i] : ours[i - theirs->count];
    ql_status status = run(submitter, words, script, gives_up);
    free((void *)words);
    return status;
}

/* Slurm reads the whole path of a job's output as a pattern. Where that would change it, the script opens the
 * file itself, and only Slurm's own remarks are lost. */
static bool slurm_can_name_output(const ql_submitter *submitter) {
    return !strpbrk(submitter->folder.path, "%\\");
}

static ql_status submit(ql_submitter *submitter, uint64_t *id) {
    char name[64], output[PATH_MAX + 16] = "/dev/null";
    snprintf(name, sizeof name, "--job-name=%s", submitter->folder.name);
    if (slurm_can_name_output(submitter))
        snprintf(output, sizeof output, "%s/%%j.log", submitter->folder.path);
    const char *const ours[] = {"--parsable", "--no-requeue", "--no-kill", name,
                                "--output",   output,         "--error",   output};
    ql_status status = run_sbatch(submitter, ours, sizeof ours / sizeof *ours,
                                  ql_writer_text(&submitter->script), while_changing);
    submitter->may_have_jobs |= status != QL_SYSTEM; /* if it ran at all */
    QL_TRY(status);
    if (!(*id = ql_read_job_id(ql_writer_text(&submitter->output))))
        return ql_fail(QL_FAILED, "it printed no job's id, but \"%.300s\"",
                       ql_writer_text(submitter->output.size ? &submitter->output : &submitter->messages));
    return QL_OK;
}

/* The options with which squeue and scancel choose all our jobs. */
typedef struct {
    char user[32], name[64];
} selection;

static selection select_jobs(const ql_submitter *submitter) {
    selection jobs;
    snprintf(jobs.user, sizeof jobs.user, "--user=%u", (unsigned)getuid());
    snprintf(jobs.name, sizeof jobs.name, "--name=%s", submitter->folder.name);
    return jobs;
}

static ql_status list_jobs(ql_submitter *submitter, patience *gives_up, ql_queue_rows *rows) {
    selection jobs = select_jobs(submitter);
    const char *const words[] = {"squeue",  "--noheader", "--all",          "--states=all",
                                 jobs.user, jobs.name,    QL_SQUEUE_FORMAT, NULL};
    QL_TRY(run(submitter, words, NULL, gives_up));
    return ql_read_queue(ql_writer_text(&submitter->output), rows);
}

/* ---- The thread's errands. Each is called with the lock, and lets go of it meanwhile. ---- */

static void submit_one(ql_submitter *submitter) {
    ql_submit_policy *policy = &submitter->policy;
    uint64_t id = 0;
    policy->to_submit--;
    policy->is_submitting = true;
    pthread_mutex_unlock(&submitter->lock);
    ql_status status = submitter->is_replaced(submitter->root)
                           ? ql_fail(QL_FAILED, "another root has taken the run over")
                           : submit(submitter, &id);
    pthread_mutex_lock(&submitter->lock);
    if (status != QL_OK || ql_policy_note_accepted(policy, id, ql_real_now()) != QL_OK)
        ql_policy_note_refused(policy, ql_error_text(), ql_real_now());
}

/* False if no job is unwanted. One that scancel fails on stays so until squeue shows that it has ended. */
static bool cancel_some(ql_submitter *submitter) {
    enum { AT_ONCE = 64 };
    ql_submit_policy *policy = &submitter->policy;
    uint64_t ids[AT_ONCE];
    char texts[AT_ONCE][24];
    const char *words[AT_ONCE + 3] = {"scancel", "--quiet"};
    size_t count = 0;
    for (size_t i = 0; i < policy->jobs.count && count < AT_ONCE; i++) {
        if (policy->jobs.items[i].phase != QL_JOB_UNWANTED)
            continue;
        ids[count] = policy->jobs.items[i].id;
        snprintf(texts[count], sizeof *texts, "%" PRIu64, ids[count]);
        words[2 + count] = texts[count];
        count++;
    }
    if (count == 0)
        return false;
    pthread_mutex_unlock(&submitter->lock);
    ql_status status =
        submitter->is_replaced(submitter->root) ? QL_OK : run(submitter, words, NULL, while_changing);
    pthread_mutex_lock(&submitter->lock);
    for (size_t i = 0; status == QL_OK && i < count; i++)
        ql_policy_note_cancelled(policy, ids[i]);
    if (status != QL_OK) {
        submitter->cancel_from = ql_real_now() + 3 * ql_policy_pace(policy, ql_real_now());
        if (!submitter->said_scancel_fails)
            ql_policy_say(policy, "scancel failed, and will be tried again: %s", ql_error_text());
    }
    submitter->said_scancel_fails = status != QL_OK;
    return true;
}

static void poll_queue(ql_submitter *submitter) {
    ql_queue_rows rows = {0};
    ql_time asked_at = ql_real_now();
    pthread_mutex_unlock(&submitter->lock);
    ql_status status = list_jobs(submitter, while_polling, &rows);
    pthread_mutex_lock(&submitter->lock);
    if (status != QL_OK && !submitter->squeue_fails && !submitter->closing)
        ql_policy_say(&submitter->policy, "squeue failed, and will be tried again: %s", ql_error_text());
    submitter->squeue_fails = status != QL_OK;
    /* A job that there is no memory for is met again at the next poll. */
    (void)ql_policy_note_queue(&submitter->policy, status == QL_OK ? &rows : NULL, asked_at, ql_real_now());
    ql_list_free(&rows);
}

static void say_why_stopped(ql_submitter *submitter) {
    ql_submit_policy *policy = &submitter->policy;
    uint64_t culprit = policy->culprit;
    ql_writer output = {0};
    pthread_mutex_unlock(&submitter->lock);
    bool has_file = culprit && ql_submit_files_put_output(&submitter->folder, culprit, &output);
    pthread_mutex_lock(&submitter->lock);
    ql_put_format(&policy->news, "%s%s%s", policy->farewell,
                  !culprit      ? ""
                  : output.size ? ". Its last output was:\n"
                  : has_file    ? ". It printed nothing"
                                : ". It left no output; the jobs' machines must share the run folder",
                  ql_writer_text(&output));
    ql_put_u8(&policy->news, 0);
    policy->farewell[0] = '\0';
    ql_writer_free(&output);
}

/* ---- The thread ---- */

/* False if squeue fails. */
static bool are_jobs_left(ql_submitter *submitter) {
    ql_queue_rows rows = {0};
    (void)list_jobs(submitter, after_cancelling, &rows);
    size_t left = 0;
    for (size_t i = 0; i < rows.count; i++)
        left += rows.items[i].stage != QL_ROW_ENDED;
    ql_list_free(&rows);
    return left > 0;
}

/* The jobs get three seconds to leave the queue, and to close their output. If they cannot be cancelled,
 * their name stays for a later resume. */
static void cancel_all(ql_submitter *submitter) {
    if (submitter->is_replaced(submitter->root))
        return;
    ql_submit_files_withdraw_orders(&submitter->folder);
    selection jobs = select_jobs(submitter);
    const char *const words[] = {"scancel", "--quiet", jobs.user, jobs.name, NULL};
    if (submitter->may_have_jobs && run(submitter, words, NULL, while_changing) != QL_OK) {
        pthread_mutex_lock(&submitter->lock);
        ql_policy_say(
            &submitter->policy,
            "the run's Slurm jobs may still be queued; cancel them with scancel %s. That failed just "
            "now: %s",
            jobs.name, ql_error_text());
        pthread_mutex_unlock(&submitter->lock);
        return;
    }
    for (int nap_ms = 100; submitter->may_have_jobs && nap_ms < 2000 && are_jobs_left(submitter); nap_ms *= 2)
        nanosleep(&(struct timespec){nap_ms / 1000, nap_ms % 1000 * QL_MILLISECOND}, NULL);
    ql_submit_files_remove(&submitter->folder);
}

static bool has_jobs_to_follow(const ql_submit_policy *policy) {
    for (size_t i = 0; i < policy->jobs.count; i++)
        if (policy->jobs.items[i].phase != QL_JOB_OVER)
            return true;
    return policy->awaits_listing || (policy->refusals > 0 && !policy->stopped);
}

/* The search wakes it with every survey, so it needs no timer. */
static void *work(void *argument) {
    ql_submitter *submitter = argument;
    ql_submit_policy *policy = &submitter->policy;
    pthread_mutex_lock(&submitter->lock);
    /* An earlier root's jobs may hold results, so they work on even if no more are to be submitted. */
    while (submitter->words.count == 0 && !submitter->closing)
        pthread_cond_wait(&submitter->wakeup, &submitter->lock);
    while (submitter->words.count > 0 && (!submitter->closing || policy->farewell[0])) {
        if (policy->farewell[0])
            say_why_stopped(submitter);
        else if (ql_real_now() >= submitter->cancel_from && cancel_some(submitter))
            continue;
        else if (policy->to_submit > 0)
            submit_one(submitter);
        else if (ql_real_now() >= policy->next_poll && has_jobs_to_follow(policy))
            poll_queue(submitter);
        else
            pthread_cond_wait(&submitter->wakeup, &submitter->lock);
    }
    pthread_mutex_unlock(&submitter->lock);
    cancel_all(submitter);
    ql_error_slot last = ql_error_take();
    ql_error_slot_clear(&last);
    return NULL;
}

/* ---- Its life ---- */

ql_status ql_submitter_new(const ql_submit_settings *settings, ql_submitter **submitter) {
    ql_submitter *made = *submitter = calloc(1, sizeof *made);
    if (!made)
        return ql_out_of_memory();
    pthread_mutex_init(&made->lock, NULL);
    pthread_cond_init(&made->wakeup, NULL);
    made->callbacks = (ql_launch_callbacks){.say = settings->say, .context = settings->context};
    made->policy.limit = settings->limit;
    if (!settings->command)
        return QL_OK;
    if (!(made->program = strdup(settings->program)))
        return ql_out_of_memory();
    return ql_request_split(settings->command, &made->words);
}

int ql_submitter_estimate(ql_submitter *submitter, ql_needs trial, const atomic_bool *interrupted) {
    submitter->interrupted = interrupted;
    bool answered =
        run_sbatch(submitter, (const char *[]){"--test-only"}, 1, "#!/bin/sh\n", at_start) == QL_OK;
    int slots = answered ? ql_read_processors(ql_writer_text(&submitter->messages)) : 0;
    if (slots == 0)
        return 1;
    slots /= trial.cores > 1 ? trial.cores : 1;
    if (trial.gpus > 0 && ql_request_gpus(&submitter->words) / trial.gpus < slots)
        slots = ql_request_gpus(&submitter->words) / trial.gpus;
    submitter->policy.offer = slots;
    return slots > 1 ? slots : 1;
}

ql_status ql_submitter_start(ql_submitter *submitter, const char *run_folder, const ql_writer *orders,
                             bool (*is_replaced)(void *context), void *context) {
    submitter->is_replaced = is_replaced;
    submitter->root = context;
    ql_submit_files *folder = &submitter->folder;
    QL_TRY(ql_submit_files_find(folder, run_folder));
    submitter->may_have_jobs = submitter->policy.awaits_listing = folder->name[0] != '\0';
    submitter->policy.began = ql_real_now();
    if (submitter->words.count > 0) {
        ql_request_put_script(&submitter->script, submitter->program, folder->orders_path,
                              slurm_can_name_output(submitter) ? NULL : folder->path);
        QL_TRY(ql_writer_status(&submitter->script));
        QL_TRY(ql_submit_files_take(folder, orders));
    } else if (submitter->may_have_jobs) {
        ql_submit_files_withdraw_orders(folder);
        ql_say(&submitter->callbacks,
               "there is no --submit, so no more Slurm jobs will be submitted; any from before the resume "
               "are cancelled when the run ends");
    } else {
        return QL_OK;
    }
    QL_TRY(ql_start_thread_without_signals(&submitter->thread, work, submitter));
    submitter->has_thread = true;
    return QL_OK;
}

void ql_submitter_free(ql_submitter *submitter) {
    if (!submitter)
        return;
    if (submitter->has_thread) {
        pthread_mutex_lock(&submitter->lock);
        submitter->closing = true;
        pthread_cond_signal(&submitter->wakeup);
        pthread_mutex_unlock(&submitter->lock);
        pthread_join(submitter->thread, NULL);
    }
    const ql_writer *news = &submitter->policy.news;
    for (size_t at = 0; !news->failed && at < news->size; at += strlen((const char *)news->data + at) + 1)
        ql_say(&submitter->callbacks, "%s", (const char *)news->data + at);
    ql_policy_clear(&submitter->policy);
    ql_request_free(&submitter->words);
    ql_writer_free(&submitter->script);
    ql_writer_free(&submitter->output);
    ql_writer_free(&submitter->messages);
    pthread_cond_destroy(&submitter->wakeup);
    pthread_mutex_destroy(&submitter->lock);
    free(submitter->program);
    free(submitter);
}

/* ---- For the search ---- */

ql_jobs_outlook ql_submitter_tend(ql_submitter *submitter, const ql_survey *survey, ql_writer *news) {
    ql_submit_policy *policy = &submitter->policy;
    pthread_mutex_lock(&submitter->lock);
    ql_jobs_outlook outlook = ql_policy_decide(policy, survey, ql_real_now());
    bool has_errand = policy->to_submit > 0;
    for (size_t i = 0; i < policy->jobs.count; i++)
        has_errand |= policy->jobs.items[i].phase == QL_JOB_UNWANTED;
    submitter->has_errand = has_errand;
    if (!policy->news.failed)
        ql_put_raw(news, policy->news.data, policy->news.size);
    ql_writer_free(&policy->news);
    pthread_cond_signal(&submitter->wakeup);
    pthread_mutex_unlock(&submitter->lock);
    return outlook;
}

void ql_submitter_note_success(ql_submitter *submitter, uint64_t job, ql_time duration) {
    pthread_mutex_lock(&submitter->lock);
    ql_policy_note_success(&submitter->policy, job, duration);
    pthread_mutex_unlock(&submitter->lock);
}

bool ql_submitter_note_cut(ql_submitter *submitter, uint64_t job, ql_time duration) {
    pthread_mutex_lock(&submitter->lock);
    bool had_whole_job = ql_policy_note_cut(&submitter->policy, job, duration);
    pthread_mutex_unlock(&submitter->lock);
    return had_whole_job;
}
