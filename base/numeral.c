#include <quadlink/internal/numeral.h>

#include <math.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Any decimal of the first length survives a double, and any double survives a decimal of the second. */
enum { SAFE_DIGITS = 15, ALL_DIGITS = 17 };

static locale_t c_locale;

static void open_c_locale(void) {
    c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0); /* built in, so this allocates nothing */
}

locale_t ql_plain_locale(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_c_locale);
    return c_locale;
}

static void format_by_printf(double value, int digits, ql_numeral *numeral) {
    locale_t before = uselocale(ql_plain_locale());
    for (int tried = digits > 0 ? digits : SAFE_DIGITS;; tried++) {
        snprintf(numeral->text, sizeof numeral->text, "%.*g", tried < ALL_DIGITS ? tried : ALL_DIGITS, value);
        if (digits > 0 || tried == ALL_DIGITS || strtod(numeral->text, NULL) == value)
            break;
    }
    uselocale(before);
}

/* ---- The same text, for numbers of ordinary size ----
 *
 * Trying printf three times for each real takes longer than a quick worker needs to score it. Between 1e-14
 * and 1e15, the number times a power of ten fits exactly in 128 bits, and then rounding is plain arithmetic.
 */

typedef unsigned __int128 wide;

/* The number is `scaled` / 2^`shift` * 10^(`exponent` - 16), and that fraction has 17 digits before its
 * point. */
typedef struct {
    wide scaled, gap; /* `gap` is the step to the next double */
    int shift, exponent;
} exact_decimal;

/* Up to the 31st. */
static wide power_of_five(int exponent) {
    static const uint32_t low[] = {1, 5, 25, 125, 625, 3125, 15625, 78125};
    static const uint64_t high[] = {1, 390625, 152587890625, 59604644775390625};
    return (wide)high[exponent / 8] * low[exponent % 8];
}

static bool scale(double magnitude, exact_decimal *exact) {
    const uint64_t leading_bit = UINT64_C(1) << 52;
    uint64_t bits;
    memcpy(&bits, &magnitude, sizeof bits);
    uint64_t fraction = bits & (leading_bit - 1);
    /* Below a power of two the gap is narrower. */
    if (!(magnitude >= 1e-14 && magnitude < 1e15) || fraction == 0)
        return false;
    int binary_exponent = (int)(bits >> 52) - 1023;
    /* The estimate is right, or one too small. The offset makes the cast round down. */
    for (exact->exponent = (int)(binary_exponent * 0.30102999566398120 + 100) - 100;; exact->exponent++) {
        int tens = ALL_DIGITS - 1 - exact->exponent;
        exact->gap = power_of_five(tens);
        exact->scaled = exact->gap * (leading_bit | fraction);
        exact->shift = 52 - binary_exponent - tens;
        if (exact->scaled >> exact->shift < UINT64_C(100000000000000000))
            return true;
    }
}

/* To the nearest multiple of `unit`, and from half way to the even one. */
static inline uint64_t round_to(const exact_decimal *exact, uint64_t unit) {
    uint64_t units = (uint64_t)(exact->scaled >> exact->shift) / unit;
    wide rest = exact->scaled - ((wide)(units * unit) << exact->shift), whole = (wide)unit << exact->shift;
    return (units + (2 * rest > whole || (2 * rest == whole && units % 2))) * unit;
}

/* The gap is odd, so nothing lies exactly half way. */
static bool reads_back(const exact_decimal *exact, uint64_t rounded) {
    wide near = (wide)rounded << exact->shift;
    return 2 * (near > exact->scaled ? near - exact->scaled : exact->scaled - near) < exact->gap;
}

/* As %g does. `rounded` has 17 digits, or 18 if rounding has carried. */
static void lay_out(uint64_t rounded, int exponent, int precision, char *out) {
    enum { HALF = (ALL_DIGITS + 1) / 2 };
    char buffer[2 * HALF], *end = buffer + sizeof buffer;
    /* The processor divides the two halves side by side. */
    uint32_t high = (uint32_t)(rounded / 1000000000), low = (uint32_t)(rounded % 1000000000);
    for (int i = HALF - 1; i >= 0; i--, high /= 10, low /= 10) {
        buffer[i] = (char)('0' + high % 10);
        buffer[HALF + i] = (char)('0' + low % 10);
    }
    const char *digit = buffer + (buffer[0] == '0');
    exponent += digit == buffer;
    bool scientific = exponent < -4 || exponent >= precision;
    int before_point = scientific ? 1 : exponent + 1;
    if (before_point <= 0) {
        out = mempcpy(out, "0.000", (size_t)(2 - before_point));
    } else {
        out = mempcpy(out, digit, (size_t)before_point);
        digit += before_point;
    }
    while (end > digit && end[-1] == '0')
        end--;
    if (before_point > 0 && end > digit)
        *out++ = '.';
    out = mempcpy(out, digit, (size_t)(end - digit));
    if (scientific) {
        *out++ = 'e';
        *out++ = exponent < 0 ? '-' : '+';
        *out++ = (char)('0' + abs(exponent) / 10);
        *out++ = (char)('0' + abs(exponent) % 10);
    }
    *out = '\0';
}

ql_numeral ql_number_format(double value, int digits) {
    ql_numeral numeral;
    exact_decimal exact;
    if (digits > ALL_DIGITS || !scale(fabs(value), &exact)) {
        format_by_printf(value, digits, &numeral);
        return numeral;
    }
    int precision = digits > 0 ? digits : SAFE_DIGITS, dropped = ALL_DIGITS - precision;
    /* Written out, so that the usual divisions are by constants. */
    uint64_t rounded =
        digits > 0 ? round_to(&exact, (uint64_t)power_of_five(dropped) << dropped) : round_to(&exact, 100);
    if (digits <= 0 && !reads_back(&exact, rounded)) {
        rounded = round_to(&exact, 10);
        precision++;
    }
    if (digits <= 0 && !reads_back(&exact, rounded)) {
        rounded = round_to(&exact, 1);
        precision++;
    }
    numeral.text[0] = '-';
    lay_out(rounded, exact.exponent, precision, numeral.text + (value < 0));
    return numeral;
}
