/* Which GPUs a host offers. */
#include <quadlink/internal/launch.h>

#include <quadlink/internal/error.h>

#include <stdlib.h>

#define LETTERS_OF_A_NAME "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-/_"

typedef struct {
    const char *start;
    int length;
} device;

typedef QL_LIST(device) device_list;

static bool is_count(const char *text) {
    return *text && !text[strspn(text, "0123456789")];
}

/* CUDA knows a device by its number, or by an id that begins in one of these ways. */
static bool names_device(device name) {
    size_t length = (size_t)name.length;
    return length > 0 && strspn(name.start, LETTERS_OF_A_NAME) >= length &&
           (strspn(name.start, "0123456789") >= length || strncmp(name.start, "GPU-", 4) == 0 ||
            strncmp(name.start, "MIG-", 4) == 0);
}

static bool is_listed(const device_list *devices, device name) {
    for (const device *each = devices->items; each < devices->items + devices->count; each++)
        if (each->length == name.length && memcmp(each->start, name.start, (size_t)name.length) == 0)
            return true;
    return false;
}

/* As for CUDA, the list ends before a word that is no device, such as -1. `*rest` is then that word. */
static ql_status split(const char *list, device_list *devices, const char **rest) {
    for (*rest = list; *(*rest += strspn(*rest, ", "));) {
        device name = {*rest, (int)strcspn(*rest, ", ")};
        if (!names_device(name))
            break;
        QL_TRY(is_listed(devices, name) ? QL_OK : ql_list_append(devices, name));
        *rest += name.length;
    }
    return QL_OK;
}

/* Slurm may have given each task GPUs of its own, under the same names. */
static bool are_own_already(void) {
    const char *resources = getenv("SLURM_TRES_PER_TASK");
    return getenv("SLURM_STEP_ID") &&
           (getenv("SLURM_GPUS_PER_TASK") || (resources && strstr(resources, "gpu")));
}

static ql_status choose(const char *given, size_t place, size_t sharers, device_list *devices,
                        ql_writer *names) {
    bool counted = given && is_count(given), from_environment = !given || counted;
    const char *list = from_environment ? getenv("CUDA_VISIBLE_DEVICES") : given, *rest = "";
    QL_TRY(list ? split(list, devices, &rest) : QL_OK);
    size_t each = counted ? strtoul(given, NULL, 10) : 0;
    if (each > QL_HOST_GPUS || (!from_environment && (*rest || devices->count == 0)))
        return ql_fail(QL_INVALID,
                       "--gpus takes a count up to %d, or a list of devices such as 0,2, not \"%.80s\"",
                       QL_HOST_GPUS, given);
    if (from_environment && list && are_own_already()) {
        place = 0;
        sharers = 1;
    }
    size_t first = counted ? place * each : (place * devices->count + sharers - 1) / sharers;
    size_t end = counted ? first + each : ((place + 1) * devices->count + sharers - 1) / sharers;
    for (size_t i = first; i < end && (!list || i < devices->count); i++)
        if (list)
            ql_put_format(names, "%s%.*s", i > first ? "," : "", devices->items[i].length,
                          devices->items[i].start);
        else
            ql_put_format(names, "%s%zu", i > first ? "," : "", i);
    ql_put_u8(names, 0);
    return ql_writer_status(names);
}

ql_status ql_gpus_choose(const char *given, int place, int sharers, ql_writer *names) {
    device_list devices = {0};
    names->size = 0;
    ql_status status =
        choose(given, place > 0 ? (size_t)place : 0, sharers > 1 ? (size_t)sharers : 1, &devices, names);
    ql_list_free(&devices);
    return status;
}
