#include <quadlink/internal/machine.h>

#include <quadlink/internal/numeral.h>
#include <stdio.h>
#include <unistd.h>

/* The build makes this list from the files in machines/. */
static const struct {
    const char *name, *text;
} shipped[] = {
#include "shipped_machines.inc"
};
enum { SHIPPED_COUNT = sizeof shipped / sizeof *shipped };

typedef struct {
    ql_machine machine;
    int64_t format;
} machine_keys;

#define FIELD(name) offsetof(machine_keys, machine.name)
#define LONGEST_NS (3600e9)

const ql_setting ql_machine_settings[] = {
    {"speed", QL_SETTING_REAL, FIELD(speeds.operations), 1, 1e18,
     .help = "a node's operations a second; one is a multiply and an add"},
    {"breeding", QL_SETTING_REAL, FIELD(speeds.breeding), 1, 1e18,
     .help = "the bytes of children that a node selects for and breeds in a second"},
    {"latency", QL_SETTING_DURATION, FIELD(link.latency_ns), 0, LONGEST_NS,
     .help = "from one end of a link to the other, for a message of no size"},
    {"bandwidth", QL_SETTING_REAL, FIELD(link.bytes_per_second), 1, 1e18,
     .help = "a link's bytes a second, in each direction"},
    {"message_cost", QL_SETTING_DURATION, FIELD(link.message_cpu_ns), 0, LONGEST_NS, .fallback = "0s",
     .help = "the processor's time for each message, at each end"},
    {"byte_cost_ns", QL_SETTING_REAL, FIELD(link.byte_cpu_ns), 0, 1e9, .fallback = "0",
     .help = "and its nanoseconds for each byte"},
    {"format", QL_SETTING_INTEGER, offsetof(machine_keys, format), 1, 1, .fallback = "1",
     .help = "the version of the file's format"},
    {0}};

static ql_status read_keys(ql_yaml *map, ql_machine *machine) {
    machine_keys keys = {0};
    QL_TRY(ql_settings_read(ql_machine_settings, map, &keys));
    for (const ql_setting *key = ql_machine_settings; key->name; key++)
        if (!ql_yaml_get(map, key->name))
            return ql_yaml_fail(map, "the machine has no %s; add it: %s", key->name, key->help);
    *machine = keys.machine;
    return QL_OK;
}

static ql_status refuse_name(const char *description) {
    const char *names[SHIPPED_COUNT];
    for (size_t i = 0; i < SHIPPED_COUNT; i++)
        names[i] = shipped[i].name;
    ql_error_format("\"%s\" is neither a machine's name nor a file", description);
    return ql_suggest(description, names, SHIPPED_COUNT);
}

static ql_status parse(const char *description, ql_yaml **document) {
    for (size_t i = 0; i < SHIPPED_COUNT; i++)
        if (strcmp(description, shipped[i].name) == 0)
            return ql_yaml_parse(description, shipped[i].text, strlen(shipped[i].text), document);
    if (!strpbrk(description, "/.") && access(description, F_OK) != 0)
        return refuse_name(description);
    return ql_yaml_load(description, document);
}

static void take_name(const char *description, ql_machine *machine) {
    const char *name = basename(description), *extension = strrchr(name, '.');
    int length = extension && extension > name ? (int)(extension - name) : (int)strlen(name);
    snprintf(machine->name, sizeof machine->name, "%.*s", length, name);
    for (char *at = machine->name; *at; at++)
        if (*at < ' ' || *at > '~')
            *at = '?';
}

ql_status ql_machine_load(const char *description, ql_machine *machine) {
    ql_yaml *document = NULL;
    QL_TRY(parse(description, &document));
    ql_status status = read_keys(document, machine);
    ql_yaml_free(document);
    take_name(description, machine);
    return status;
}

void ql_machine_put(const ql_machine *machine, ql_writer *out) {
    for (const ql_setting *key = ql_machine_settings; key->type != QL_SETTING_INTEGER; key++) {
        const void *field = (const char *)machine + key->offset;
        bool lasts = key->type == QL_SETTING_DURATION;
        double value = lasts ? (double)*(const ql_time *)field / QL_MICROSECOND : *(const double *)field;
        ql_put_format(out, "# %s\n%s: %s%s\n", key->help, key->name, ql_number_format(value, 4).text,
                      lasts ? "us" : "");
    }
}
