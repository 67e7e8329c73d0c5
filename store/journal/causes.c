#include <quadlink/internal/causes.h>

#include <quadlink/internal/folder.h>

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>

static void add(ql_causes *causes, const char *text, uint64_t id) {
    uint64_t digest = ql_cause_digest(text);
    size_t i = 0;
    while (i < causes->count && i < QL_CAUSE_LIMIT && causes->items[i].digest != digest)
        i++;
    ql_cause *found = &causes->items[i];
    causes->count += i == causes->count;
    if (found->count++ > 0 && id > found->first_id)
        return;
    found->first_id = id;
    found->digest = digest;
    snprintf(found->text, sizeof found->text, "%s", i < QL_CAUSE_LIMIT ? text : "(other causes)");
}

ql_status ql_causes_add_event(void *causes, const ql_event *event) {
    if (event->kind == QL_EVENT_FAILED)
        add(causes, event->trace.cause, event->trial.id);
    return QL_OK;
}

/* A log begins with the cause. */
void ql_causes_add_logs(ql_causes *causes, const char *folder) {
    char path[PATH_MAX];
    DIR *listing = ql_folder_path(path, folder, QL_FAILURES_FOLDER) == QL_OK ? opendir(path) : NULL;
    if (!listing)
        return;
    ql_writer log = {0};
    for (struct dirent *entry; (entry = readdir(listing));) {
        char *end;
        uint64_t id = strtoull(entry->d_name, &end, 10);
        if (strcmp(end, ".log") == 0 && ql_failure_log_read(folder, id, &log)) {
            log.data[strcspn((const char *)log.data, "\n")] = '\0';
            add(causes, (const char *)log.data, id);
        }
    }
    ql_writer_free(&log);
    closedir(listing);
}

static int commonest_first(const void *left, const void *right) {
    const ql_cause *one = left, *other = right;
    return one->count == other->count ? strcmp(one->text, other->text) : one->count < other->count ? 1 : -1;
}

void ql_causes_sort(ql_causes *causes) {
    qsort(causes->items, causes->count, sizeof *causes->items, commonest_first);
}
