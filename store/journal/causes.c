#include <quadlink/internal/causes.h>

#include <quadlink/internal/folder.h>

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>

static void add(ql_causes *causes, const char *text, uint64_t id) {
    size_t i = 0;
    while (i < causes->count && i < QL_CAUSE_LIMIT &&
           strncmp(causes->items[i].text, text, sizeof causes->items->text - 1) != 0)
        i++;
    ql_cause *found = &causes->items[i];
    if (i == causes->count) {
        snprintf(found->text, sizeof found->text, "%s", i < QL_CAUSE_LIMIT ? text : "(other causes)");
        causes->count++;
    }
    if (found->count++ == 0 || id < found->first_id)
        found->first_id = id;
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
