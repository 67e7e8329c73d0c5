#include "table/amount.h"

#include <string.h>

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool is_letter(char c) {
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

static size_t size_of_any(const char *at, const char *const *words) {
    for (; *words; words++)
        if (*at == **words && strncmp(at, *words, strlen(*words)) == 0)
            return strlen(*words);
    return 0;
}

static size_t space_size(const char *at) {
    return size_of_any(at, (const char *const[]){" ", "\u00a0", "\u202f", NULL});
}

static size_t minus_size(const char *at) {
    return size_of_any(at, (const char *const[]){"-", "\u2212", NULL});
}

static size_t currency_size(const char *at) {
    static const char *const signs[] = {"$",   "€",   "£",   "¥",   "₹",   "₩",   "₽", "₺",   "₪",
                                        "₦",   "₱",   "฿",   "US$", "R$",  "A$",  "C$",  "HK$", "NZ$",
                                        "USD", "EUR", "GBP", "CHF", "JPY", "CNY", "INR", "CAD", "AUD",
                                        "SEK", "NOK", "DKK", "PLN", "Rs.", "Rs",  "kr.", "kr",  NULL};
    return size_of_any(at, signs);
}

static const char *end_of_number(const char *at) {
    for (size_t mark;; at += mark) {
        at += strspn(at, "0123456789");
        mark = *at && strchr(".,'eE", *at) ? 1 : space_size(at);
        mark += (*at | 0x20) == 'e' && (at[1] == '-' || at[1] == '+');
        if (mark == 0 || !is_digit(at[mark]))
            return at;
    }
}

/* Its only digit may be a final power, as in m2: "5 ft 10" and "10 to 20" are no amounts. */
static bool is_suffix(const char *at, size_t size) {
    if (size == 0)
        return true;
    size_t power = size > 1 && (at[size - 1] == '2' || at[size - 1] == '3') &&
                   (is_letter(at[size - 2]) || at[size - 2] == '^');
    return (is_letter(*at) || *at & 0x80 || strchr("%$/", *at) || (*at == '"' && size == 1)) &&
           strcspn(at, "0123456789") >= size - power;
}

bool ql_amount_split(const char *cell, ql_amount *amount) {
    size_t size = strnlen(cell, sizeof amount->number);
    if (size == sizeof amount->number)
        return false;
    bool bracketed = size > 2 && *cell == '(' && cell[size - 1] == ')';
    const char *end = cell + size - bracketed;
    size_t minus = bracketed ? 1 : minus_size(cell);
    const char *prefix = cell + (minus ? minus : *cell == '+');
    size_t prefix_size = currency_size(prefix);
    const char *digits = prefix + prefix_size;
    digits += space_size(digits);
    if (!minus)
        digits += minus = minus_size(digits);
    const char *stop = end_of_number(digits), *suffix = stop + space_size(stop);
    size_t suffix_size = (size_t)(end - suffix);
    if (stop == digits || !is_suffix(suffix, suffix_size) ||
        prefix_size + suffix_size >= sizeof amount->unit.text ||
        (bracketed && prefix_size + suffix_size == 0))
        return false;
    *amount = (ql_amount){.number = "-"};
    memcpy(amount->number + (minus > 0), digits, (size_t)(stop - digits));
    memcpy(amount->unit.text, prefix, prefix_size);
    memcpy(amount->unit.text + prefix_size, suffix, suffix_size);
    return true;
}

ql_unit ql_unit_fold(ql_unit unit) {
    size_t size = strlen(unit.text);
    for (size_t i = *unit.text == 'M' && size <= 3; i < size; i++)
        if (is_letter(unit.text[i]))
            unit.text[i] |= 0x20;
    if (size >= 4 && unit.text[size - 1] == 's')
        unit.text[size - 1] = '\0';
    return unit;
}
