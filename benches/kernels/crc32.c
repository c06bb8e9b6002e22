#include <stdint.h>

enum { BYTES = 4096 };

static uint8_t message[BYTES];

int run(int rounds) {
    for (int i = 0; i < BYTES; i++) message[i] = i * i >> 3;
    uint32_t crc = -1;
    for (; rounds > 0; rounds--) {
        for (int i = 0; i < BYTES; i++) {
            crc ^= message[i];
            for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (-(crc & 1) & 0xedb88320);
        }
    }
    return ~crc;
}
