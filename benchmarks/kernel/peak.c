#include "../rounds.h"
#include "peers.h"

#if defined(__AVX512F__)
enum { WIDTH = 16 };
#elif defined(__AVX__)
enum { WIDTH = 8 };
#else
enum { WIDTH = 4 };
#endif
/* More independent sums than there are multiply-add units times their latency. */
enum { CHAINS = 12, STEPS = 10000 };

typedef float vector __attribute__((vector_size(WIDTH * sizeof(float))));

/* Each sum converges to 2. The compiler can know neither that, nor that the sums are alike. */
static void multiply_and_add(void *opaque) {
    static volatile float half = 0.5F, one = 1;
    vector *kept = opaque, sums[CHAINS], factor = half + (vector){0}, term = one + (vector){0};
    for (int i = 0; i < CHAINS; i++)
        sums[i] = kept[i];
    for (int step = 0; step < STEPS; step++)
        for (int i = 0; i < CHAINS; i++)
            sums[i] = sums[i] * factor + term;
    for (int i = 0; i < CHAINS; i++)
        kept[i] = sums[i];
}

double measure_peak(double seconds) {
    vector sums[CHAINS] = {0};
    double rate = calls_a_second(multiply_and_add, sums, seconds) * STEPS * CHAINS * WIDTH;
    for (int i = 0; i < CHAINS; i++)
        require(sums[i][0] == 2, "the multiply-adds went wrong");
    return rate;
}
