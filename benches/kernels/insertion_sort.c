#include <stdint.h>

enum { COUNT = 256 };

static int items[COUNT];

int run(int rounds) {
    uint32_t seed = 1, sum = 0;
    for (; rounds > 0; rounds--) {
        for (int i = 0; i < COUNT; i++) {
            seed = seed * 1103515245 + 12345;
            items[i] = seed >> 16;
        }
        for (int i = 1; i < COUNT; i++) {
            int item = items[i], j = i;
            for (; j > 0 && items[j - 1] > item; j--) items[j] = items[j - 1];
            items[j] = item;
        }
        sum += items[COUNT / 2];
    }
    return sum;
}
