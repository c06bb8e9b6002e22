/* What the tests need of a C library. libgcc is of no use, since it has only the call0 convention. */

int tamarack_simcall(int operation, int first, const void *second, int third);
int main(void);

void exit(int status) {
    for (;;) tamarack_simcall(1, status, 0, 0);
}

int putchar(int c) {
    char byte = (char)c;
    return tamarack_simcall(4, 1, &byte, 1);
}

void tamarack_reset(void) { exit(main()); }

void tamarack_fault(int cause) { exit(200 + cause); }

void *memcpy(void *to, const void *from, unsigned count) {
    while (count--) ((volatile char *)to)[count] = ((const char *)from)[count];
    return to;
}

void *memset(void *to, int byte, unsigned count) {
    while (count--) ((volatile char *)to)[count] = (char)byte;
    return to;
}

/* The tests compare only ordinary numbers, which are equal if their bits are. */
int __nesf2(unsigned x, unsigned y) { return x != y; }
int __eqsf2(unsigned x, unsigned y) { return x != y; }
int __nedf2(unsigned long long x, unsigned long long y) { return x != y; }
int __eqdf2(unsigned long long x, unsigned long long y) { return x != y; }
