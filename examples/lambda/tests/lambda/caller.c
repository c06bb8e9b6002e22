#include "library.h"
#include <inttypes.h>
#include <stdio.h>

uint64_t mix(int8_t a, uint64_t b, float c, uint32_t d) {
    return b - (UINT64_C(1) << 63) + (uint64_t)(a + d + 2 * c);
}

/* It calls back into the program that called it. */
bool report(void *place, uint32_t n, int16_t m) {
    printf("%s %" PRIu32 " %d %" PRIu64 "\n", place ? (char *)place : "null", n, m, fib(10));
    return place != NULL;
}

int main(void) {
    printf("%" PRIu64 " %" PRId64 " %g\n", fib(93), negate(-INT64_MAX), z0bdU(3));
    printf("%d\n", visit("here", 5, true));
    return (int)fib(94);
}
