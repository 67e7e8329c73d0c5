/* reference FILE: writes the job reference from the tables that jobs are read with. */
#include <quadlink/internal/sections.h>

#include <quadlink/internal/units.h>

#include <ctype.h>
#include <math.h>
#include <stdio.h>

static const char preamble[] =
    "# Job reference\n\n"
    "<!-- Written from the settings tables by `cmake --build build --target reference`. Do not edit. -->\n\n"
    "A job is a YAML file with either `network`, or `parameters` and `fitness`. `--set "
    "search.population=64`\n"
    "overrides any key, and a run folder's `job.yaml` shows every default that was used.\n\n"
    "Paths are relative to the job file, or to the working folder when they come from a flag. Durations are\n"
    "written `50us`, `20ms`, `90s`, `15m`, `2h` or `3d`. Unknown keys, repeated keys and numbers with "
    "trailing\n"
    "text are errors.\n";

static const struct {
    const char *section, *text;
} introductions[] = {
    {"network",
     "See [Tables](tables.md) and [Networks](networks.md). *Columns* are a name, a number from 1, or a\n"
     "list of those."},
    {"parameters.NAME", "Each parameter is a map that names one type. See [Parameters](parameters.md)."},
    {"fitness", "It names one kind of fitness, and *For* says which kinds take each key. See\n[Your own "
                "program](programs.md)."},
    {"search",
     "See [Steering the search](search.md). Methods that have `shards` refuse the keys of a population."},
    {"search.start", "The map is for a table whose layout is in doubt."},
    {"stop",
     "The first rule to fire ends the search. A job with none gets [a budget](jobs.md#when-a-run-stops)."},
    {"topology", "A topology's own file has the same keys. See [Topologies](topologies.md)."},
    {"topology.hosts", "The first entry is the root, which may give only `nodes`. See\n"
                       "[Clusters](clusters.md#hosts-in-a-topology)."},
};

static const char *separator(size_t index, bool last) {
    return index == 0 ? "" : last ? " or " : ", ";
}

static void print_duration(double nanoseconds) {
    static const struct {
        const char *name;
        double nanoseconds;
    } units[] = {{"d", 86400e9}, {"s", 1e9}, {"ms", 1e6}, {"us", 1e3}};
    size_t i = 0;
    while (i + 1 < sizeof units / sizeof *units && fmod(nanoseconds, units[i].nanoseconds) != 0)
        i++;
    printf("`%g%s`", nanoseconds / units[i].nanoseconds, units[i].name);
}

static void print_bound(ql_setting_type type, double bound) {
    if (type == QL_SETTING_DURATION)
        print_duration(bound);
    else if (bound >= 1e9 && fmod(bound, 1e9) == 0)
        printf("%.0fe%.0f", bound / pow(10, floor(log10(bound))), floor(log10(bound)));
    else if (bound >= 1 && bound == floor(bound))
        printf("%s", ql_figure_count(bound).text);
    else
        printf("%.4g", bound);
}

static void print_form(const ql_setting *key) {
    static const char *const nouns[] = {[QL_SETTING_FLAG] = "`true` or `false`",
                                        [QL_SETTING_INTEGER] = "a whole number",
                                        [QL_SETTING_REAL] = "a number",
                                        [QL_SETTING_DURATION] = "a duration",
                                        [QL_SETTING_TEXT] = "text",
                                        [QL_SETTING_PATH] = "a path",
                                        [QL_SETTING_CHOICE] = ""};
    bool is_method = strcmp(key->name, "method") == 0;
    const char *methods[QL_MOST_METHODS + 1];
    ql_job_method_names(methods);
    for (size_t i = 0; is_method && methods[i]; i++)
        printf("%s`%s`", separator(i, !methods[i + 1]), methods[i]);
    if (!is_method)
        printf("%s", key->form ? key->form : nouns[key->type]);
    for (size_t i = 0; key->choices && key->choices[i]; i++)
        printf("%s`%s`", separator(i, !key->choices[i + 1]), key->choices[i]);
    if (key->least == 0 && key->most == 0)
        return;
    printf(", ");
    print_bound(key->type, key->least);
    if (key->most > key->least) {
        printf(" to ");
        print_bound(key->type, key->most);
    }
}

static bool in_section(const ql_key_group *group, const ql_key_group *first) {
    return group->keys && strcmp(group->section, first->section) == 0;
}

static bool has(const ql_key_group *group, const ql_setting *key) {
    for (const ql_setting *own = group->keys; own->name; own++)
        if (strcmp(own->name, key->name) == 0 && strcmp(own->help, key->help) == 0)
            return true;
    return false;
}

/* A key that several groups of a section share is one row, which names them all. */
static void print_row(const ql_key_group *first, const ql_key_group *group, const ql_setting *key) {
    for (const ql_key_group *earlier = first; earlier < group; earlier++)
        if (has(earlier, key))
            return;
    printf("| `%s` | ", key->name);
    if (in_section(first + 1, first)) {
        for (const ql_key_group *each = group; in_section(each, first); each++)
            if (has(each, key))
                printf("%s%s", each == group ? "" : ", ", each->when ? each->when : "all");
        printf(" | ");
    }
    print_form(key);
    if (key->fallback && !key->usual)
        printf(" | `%s`", key->fallback);
    else
        printf(" | %s", key->usual ? key->usual : "none");
    int lead = key->help[0] == '[';
    printf(" | %.*s%c%s |\n", lead, key->help, toupper((unsigned char)key->help[lead]), key->help + lead + 1);
}

/* Gives the first group of the next section. */
static const ql_key_group *print_section(const ql_key_group *first) {
    if (first->section[0])
        printf("\n## `%s`\n", first->section);
    for (size_t i = 0; i < sizeof introductions / sizeof *introductions; i++)
        if (strcmp(introductions[i].section, first->section) == 0)
            printf("\n%s\n", introductions[i].text);
    bool several = in_section(first + 1, first);
    printf("\n| Key | %sTakes | Default | Meaning |\n|---|---|---|---|%s\n", several ? "For | " : "",
           several ? "---|" : "");
    const ql_key_group *group = first;
    for (; in_section(group, first); group++)
        for (const ql_setting *key = group->keys; key->name; key++)
            print_row(first, group, key);
    return group;
}

static bool all_are_described(const ql_key_groups *groups) {
    for (const ql_key_group *group = groups->items; group->keys; group++)
        for (const ql_setting *key = group->keys; key->name; key++)
            if (!key->help || (key->type == QL_SETTING_NODE && !key->form)) {
                fprintf(stderr, "%s.%s needs its help and its form\n", group->section, key->name);
                return false;
            }
    return true;
}

int main(int argc, char **argv) {
    static ql_key_groups groups;
    if (argc != 2 || ql_job_keys(&groups) != QL_OK || !all_are_described(&groups) ||
        !freopen(argv[1], "w", stdout))
        return 1;
    printf("%s", preamble);
    for (const ql_key_group *group = groups.items; group->keys;)
        group = print_section(group);
    return fclose(stdout) != 0;
}
