/* Plain work with descriptors. These record no failure, and leave its reason in errno. */
#ifndef QUADLINK_INTERNAL_DESCRIPTORS_H
#define QUADLINK_INTERNAL_DESCRIPTORS_H

#include <stdbool.h>
#include <stddef.h>

/* Both go on after a signal or a short transfer. False on an error, or at the end of the stream. */
bool ql_read_whole(int descriptor, void *buffer, size_t size);
bool ql_write_whole(int descriptor, const void *data, size_t size);

/* Closes it unless it is -1, and makes it -1. */
void ql_close_descriptor(int *descriptor);
/* Closes `first`, which is above 0, and all higher ones. For a program with one thread. */
bool ql_close_descriptors_from(int first);

#endif
