#include "table/times.h"

#include <string.h>
#include <strings.h>

enum { FIRST_YEAR = 1000, LAST_YEAR = 2999, FIRST_SHORT_YEAR = 69 /* as in POSIX */ };

const char *const ql_date_order_names[] = {"auto", "day-first", "month-first", "year-first", NULL};

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static size_t letters_at(const char *at) {
    size_t count = 0;
    while ((at[count] | 0x20) >= 'a' && (at[count] | 0x20) <= 'z')
        count++;
    return count;
}

/* Passes up to nine digits, and counts them. */
static int take_number(const char **at, int *value) {
    int digits = 0;
    for (*value = 0; digits < 9 && is_digit(**at); digits++)
        *value = 10 * *value + *(*at)++ - '0';
    return digits;
}

/* Passes one of the names, or three or more of its first letters, and gives its number from 1; or else 0. */
static int take_name(const char **at, const char *const *names) {
    size_t size = letters_at(*at);
    for (int i = 0; size >= 3 && names[i]; i++) {
        if (strncasecmp(*at, names[i], size) == 0) {
            *at += size;
            return i + 1;
        }
    }
    return 0;
}

static bool take_word(const char **at, const char *word) {
    size_t size = strlen(word);
    bool found = letters_at(*at) == size && strncasecmp(*at, word, size) == 0;
    *at += found ? size : 0;
    return found;
}

static bool count_days(int year, int month, int day, double *days) {
    static const int before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    int leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0), past = year - 1;
    if (year < FIRST_YEAR || year > LAST_YEAR || month < 1 || month > 12 || day < 1 ||
        day > before[month] - before[month - 1] + (month == 2 && leap))
        return false;
    int since_year_1 = 365 * past + past / 4 - past / 100 + past / 400 + before[month - 1] + day - 1;
    *days = since_year_1 + (month > 2 && leap) - 719162;
    return true;
}

/* One of a date's up to three parts. */
typedef struct {
    int value;
    int digits; /* 0 for a month's name */
    char mark;  /* what stands before it */
} part;

static bool begins_clock(const char *at) {
    size_t digits = strspn(at, "0123456789");
    return digits >= 1 && digits <= 2 && at[digits] == ':';
}

static int take_parts(const char **at, part *parts) {
    static const char *const months[] = {"january",  "february", "march",  "april",     "may",
                                         "june",     "july",     "august", "september", "october",
                                         "november", "december", NULL};
    int count = 0;
    for (; count < 3; count++) {
        size_t marks = count ? strspn(*at, "-/., ") : 0;
        const char *next = *at + marks;
        part found = {.mark = **at};
        if (marks > 2 || begins_clock(next))
            break;
        found.digits = take_number(&next, &found.value);
        if (!found.digits && !(found.value = take_name(&next, months)))
            break;
        if (found.digits && !take_word(&next, "st") && !take_word(&next, "nd") && !take_word(&next, "rd"))
            take_word(&next, "th");
        parts[count] = found;
        *at = next;
    }
    return count;
}

static bool join_parts(part year, part month, part day, double *days) {
    if (year.digits == 2)
        year.value += year.value < FIRST_SHORT_YEAR ? 2000 : 1900;
    return (year.digits == 2 || year.digits == 4) && month.digits <= 2 && day.digits >= 1 &&
           day.digits <= 2 && count_days(year.value, month.value, day.value, days);
}

static bool join_three(const part *parts, ql_date_order order, double *days) {
    part a = parts[0], b = parts[1], c = parts[2];
    if (a.digits == 0)
        return join_parts(c, a, b, days);
    if (b.digits == 0)
        return a.digits == 4 || (order == QL_YEAR_FIRST && c.digits == 2) ? join_parts(a, b, c, days)
                                                                          : join_parts(c, b, a, days);
    if (b.mark != c.mark || !strchr("-/.", b.mark))
        return false;
    if (a.digits == 4)
        return join_parts(a, b, c, days);
    /* 1.2.10 is a version, and 4-3-10 a code. */
    if (c.digits == 2 && b.mark != '/' && (a.digits < 2 || b.digits < 2))
        return false;
    return order == QL_DAY_FIRST     ? join_parts(c, b, a, days)
           : order == QL_MONTH_FIRST ? join_parts(c, a, b, days)
                                     : order == QL_YEAR_FIRST && join_parts(a, b, c, days);
}

/* 2023-Q1, 2023Q1 or Q1 2023. */
static bool take_quarter(const char **at, double *days) {
    const char *next = *at;
    int year, quarter, year_digits = take_number(&next, &year);
    next += year_digits && (*next == '-' || *next == ' ');
    if (!take_word(&next, "q") || take_number(&next, &quarter) != 1)
        return false;
    if (!year_digits && *next && strchr("-/ ", *next++))
        take_number(&next, &year);
    *at = next;
    return count_days(year, 3 * quarter - 2, 1, days);
}

static bool take_date(const char **at, ql_date_order order, double *days) {
    static const char *const weekdays[] = {"monday", "tuesday",  "wednesday", "thursday",
                                           "friday", "saturday", "sunday",    NULL};
    static const part first_day = {.value = 1, .digits = 1};
    const char *quarter = *at;
    if (take_quarter(&quarter, days)) {
        *at = quarter;
        return true;
    }
    if (take_name(at, weekdays))
        *at += strspn(*at, "., ");
    part parts[3];
    int count = take_parts(at, parts);
    if (count == 3)
        return join_three(parts, order, days);
    if (count == 2) {
        part year = parts[parts[0].digits != 4], month = parts[parts[0].digits == 4];
        return year.digits == 4 && (month.digits == 0 || parts[1].mark == '-' || parts[1].mark == '/') &&
               join_parts(year, month, first_day, days);
    }
    if (count == 0 || (parts[0].digits != 8 && parts[0].digits != 6))
        return false;
    int packed = parts[0].digits == 8 ? parts[0].value : 100 * parts[0].value + 1;
    return count_days(packed / 10000, packed / 100 % 100, packed % 100, days);
}

static void pass_zone(const char **at) {
    *at += **at == ' ';
    if (!take_word(at, "z") && !take_word(at, "utc"))
        take_word(at, "gmt");
    if ((**at == '+' || **at == '-') && is_digit((*at)[1]))
        *at += 1 + strspn(*at + 1, "0123456789:");
}

static bool take_clock(const char **at, double *days) {
    int hour, minute, whole = 0, fraction;
    if (!begins_clock(*at))
        return false;
    take_number(at, &hour);
    ++*at;
    if (take_number(at, &minute) != 2 || (**at == ':' && (++*at, take_number(at, &whole) != 2)))
        return false;
    double second = 0;
    if ((**at == '.' || **at == ',') && is_digit((*at)[1])) {
        ++*at;
        int digits = take_number(at, &fraction);
        for (second = fraction; digits > 0; digits--)
            second /= 10;
    }
    *at += **at == ' ';
    bool morning = take_word(at, "am"), afternoon = !morning && take_word(at, "pm");
    if (hour > (morning || afternoon ? 12 : 24) || minute > 59 || whole > 60)
        return false;
    if (morning || afternoon)
        hour = hour % 12 + 12 * afternoon;
    pass_zone(at);
    *days += (3600 * hour + 60 * minute + whole + second) / 86400;
    return true;
}

bool ql_time_parse(const char *cell, ql_date_order order, double *days) {
    *days = 0;
    if (!begins_clock(cell)) {
        if (!take_date(&cell, order, days))
            return false;
        if (!*cell)
            return true;
        cell += *cell == 'T' ? 1 : strspn(cell, ", ");
    }
    return take_clock(&cell, days) && !*cell;
}
