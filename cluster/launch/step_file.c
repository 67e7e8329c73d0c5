#include "launch/step_file.h"

#include <quadlink/internal/descriptors.h>

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    char text[sizeof(ql_step) + 32];
} file_name;

static file_name name_of(const ql_step *step, const char *suffix) {
    file_name name;
    snprintf(name.text, sizeof name.text, ".quadlink-%s%s", step->name, suffix);
    return name;
}

static ql_status replace(const ql_step *step, const ql_writer *bytes) {
    file_name draft = name_of(step, ".XXXXXX");
    int file = mkostemp(draft.text, O_CLOEXEC);
    bool written = file >= 0 && ql_write_whole(file, bytes->data, bytes->size);
    if (file >= 0 && close(file) == 0 && written && rename(draft.text, name_of(step, "").text) == 0)
        return QL_OK;
    ql_error_format(
        "cannot write %s, through which the tasks of %s find each other: %m; run in a folder that "
        "they share and may write",
        name_of(step, "").text, step->starter);
    if (file >= 0)
        unlink(draft.text);
    return QL_SYSTEM;
}

ql_status ql_step_file_write(const ql_step *step, ql_orders *orders) {
    ql_writer bytes = {0};
    orders->edition++;
    ql_status status = ql_orders_encode(orders, &bytes);
    if (status == QL_OK)
        status = replace(step, &bytes);
    ql_writer_free(&bytes);
    return status;
}

void ql_step_file_remove(const ql_step *step) {
    unlink(name_of(step, "").text);
}

ql_status ql_step_file_read(const ql_step *step, ql_orders *orders) {
    *orders = (ql_orders){0};
    /* NFS remembers for up to a minute that a name was absent, unless its folder is opened again. */
    DIR *folder = opendir(".");
    if (folder)
        closedir(folder);
    file_name name = name_of(step, "");
    int file = open(name.text, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    struct stat facts;
    ql_status status = QL_TIMEOUT;
    if (file >= 0 && fstat(file, &facts) == 0 && facts.st_uid == geteuid() &&
        !(facts.st_mode & (S_IWGRP | S_IWOTH)))
        status = ql_orders_read(file, orders);
    else
        ql_error_format("the first task of %s has not written %s; the tasks must share their working folder",
                        step->starter, name.text);
    if (file >= 0)
        close(file);
    return status;
}
