#include <quadlink/internal/descriptors.h>

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

bool ql_read_whole(int descriptor, void *buffer, size_t size) {
    for (char *at = buffer, *end = at + size; at < end;) {
        ssize_t got = TEMP_FAILURE_RETRY(read(descriptor, at, (size_t)(end - at)));
        if (got <= 0)
            return false;
        at += got;
    }
    return true;
}

bool ql_write_whole(int descriptor, const void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(descriptor, (const char *)data + done, size - done));
        if (written < 0)
            return false;
        done += (size_t)written;
    }
    return true;
}

void ql_close_descriptor(int *descriptor) {
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
}

bool ql_close_descriptors_from(int first) {
    DIR *open_ones = opendir("/proc/self/fd");
    if (!open_ones)
        return false;
    for (const struct dirent *entry; (entry = readdir(open_ones));) {
        int descriptor = (int)strtol(entry->d_name, NULL, 10);
        if (descriptor >= first && descriptor != dirfd(open_ones))
            close(descriptor);
    }
    closedir(open_ones);
    return true;
}
