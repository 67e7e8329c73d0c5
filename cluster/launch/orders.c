#include "launch/orders.h"

#include <quadlink/internal/descriptors.h>
#include <quadlink/internal/error.h>

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SIZE_LIMIT = 4 << 20 };

/* The same in every version, so that each can name the other. */
typedef struct {
    char magic[8], version[24];
    uint32_t wire_version, size;
} heading;

static const heading our_heading = {"QLORDER", QL_VERSION, QL_WIRE_VERSION, 0};

static void put_optional(ql_writer *out, const char *text) {
    ql_put_text(out, text ? text : "");
}

ql_status ql_orders_encode(const ql_orders *orders, ql_writer *out) {
    ql_put_raw(out, &our_heading, sizeof our_heading);
    ql_put_i64(out, orders->placement.hosts);
    put_optional(out, orders->placement.ssh);
    ql_put_i64(out, orders->placement.threads);
    ql_put_i64(out, orders->placement.cores);
    put_optional(out, orders->placement.gpus);
    ql_put_i64(out, orders->place);
    ql_put_i64(out, orders->seat);
    ql_put_i64(out, orders->sharers);
    ql_put_raw(out, &orders->key, sizeof orders->key);
    put_optional(out, orders->root);
    put_optional(out, orders->listen);
    ql_put_i64(out, orders->timeout);
    ql_put_i64(out, orders->patience);
    put_optional(out, orders->label);
    ql_put_u64(out, orders->run);
    ql_put_u64(out, orders->edition);
    put_optional(out, orders->topology);
    put_optional(out, orders->placement.listen);
    put_optional(out, orders->placement.key_file);
    ql_put_i64(out, orders->nodes);
    ql_put_u8(out, orders->waits);
    size_t count = 0;
    while (orders->command && orders->command[count])
        count++;
    ql_put_u64(out, count);
    for (size_t i = 0; i < count; i++)
        ql_put_text(out, orders->command[i]);
    ql_put_u8(out, orders->placement.machine != NULL);
    if (orders->placement.machine)
        ql_put_raw(out, orders->placement.machine, sizeof(ql_machine));
    QL_TRY(ql_writer_status(out));
    memcpy(out->data + offsetof(heading, size), &(uint32_t){(uint32_t)(out->size - sizeof(heading))},
           sizeof(uint32_t));
    return QL_OK;
}

static const char *get_optional(ql_reader *in) {
    const char *text = ql_get_text(in);
    return *text ? text : NULL;
}

static ql_status decode(ql_reader *in, ql_orders *orders) {
    orders->placement.hosts = (int)ql_get_i64(in);
    orders->placement.ssh = ql_get_text(in);
    orders->placement.threads = (int)ql_get_i64(in);
    orders->placement.cores = (int)ql_get_i64(in);
    orders->placement.gpus = get_optional(in);
    orders->place = (int)ql_get_i64(in);
    orders->seat = (int)ql_get_i64(in);
    orders->sharers = (int)ql_get_i64(in);
    ql_get_into(in, &orders->key, sizeof orders->key);
    orders->root = ql_get_text(in);
    orders->listen = ql_get_text(in);
    orders->timeout = ql_get_i64(in);
    orders->patience = ql_get_i64(in);
    orders->label = ql_get_text(in);
    orders->run = ql_get_u64(in);
    orders->edition = ql_get_u64(in);
    orders->topology = ql_get_text(in);
    orders->placement.listen = get_optional(in);
    orders->placement.key_file = get_optional(in);
    orders->nodes = (int)ql_get_i64(in);
    orders->waits = ql_get_u8(in);
    size_t count = ql_get_count(in, 1);
    if (!(orders->command = (const char **)calloc(count + 1, sizeof *orders->command)))
        return ql_out_of_memory();
    for (size_t i = 0; i < count; i++)
        orders->command[i] = ql_get_text(in);
    if (ql_get_u8(in)) {
        ql_get_into(in, &orders->machine, sizeof orders->machine);
        orders->placement.machine = &orders->machine;
    }
    return ql_reader_status(in, "what the root sent");
}

ql_status ql_orders_read(int descriptor, ql_orders *orders) {
    *orders = (ql_orders){0};
    heading theirs;
    if (!ql_read_whole(descriptor, &theirs, sizeof theirs) ||
        memcmp(theirs.magic, our_heading.magic, sizeof theirs.magic) != 0 || theirs.size > SIZE_LIMIT)
        return ql_fail(QL_FAILED,
                       "no orders came from the root; ssh must pass its stdin on, with no -n or -t");
    if (theirs.wire_version != QL_WIRE_VERSION)
        return ql_fail(QL_INVALID,
                       "it is Quadlink %s with wire version %d, but the root is %.23s with wire version %u; "
                       "install one version everywhere",
                       QL_VERSION, QL_WIRE_VERSION, theirs.version, theirs.wire_version);
    void *body = ql_put_space(&orders->storage, theirs.size);
    if (!body)
        return ql_out_of_memory();
    ql_reader in = ql_reader_of(body, ql_read_whole(descriptor, body, theirs.size) ? theirs.size : 0);
    return decode(&in, orders);
}

ql_status ql_orders_read_file(const char *path, ql_orders *orders) {
    *orders = (ql_orders){0};
    /* NFS remembers for up to a minute that a name was absent, unless its folder is opened again. */
    const char *slash = strrchr(path, '/');
    char *parent = slash ? strndup(path, (size_t)(slash - path) + 1) : NULL;
    DIR *folder = opendir(parent ? parent : ".");
    if (folder)
        closedir(folder);
    free(parent);
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    struct stat facts;
    ql_status status = QL_TIMEOUT;
    if (file >= 0 && fstat(file, &facts) == 0 && facts.st_uid == geteuid() &&
        !(facts.st_mode & (S_IWGRP | S_IWOTH)))
        status = ql_orders_read(file, orders);
    ql_close_descriptor(&file);
    return status;
}

void ql_orders_clear(ql_orders *orders) {
    free((void *)orders->command);
    ql_writer_free(&orders->storage);
    *orders = (ql_orders){0};
}
