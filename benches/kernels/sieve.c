enum { LIMIT = 10000 };

static unsigned char composite[LIMIT];

int run(int rounds) {
    int count = 0;
    for (; rounds > 0; rounds--) {
        for (int i = 0; i < LIMIT; i++) composite[i] = 0;
        for (int i = 2; i < LIMIT; i++) {
            if (composite[i]) continue;
            count++;
            for (int multiple = i + i; multiple < LIMIT; multiple += i) composite[multiple] = 1;
        }
    }
    return count;
}
