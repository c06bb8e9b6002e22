/* The C side of bridge.cmm. Each frame holds values across its call, which it checks afterwards. */

int app_main(void);
int tamarack_call(void *code, int argument, int *result);
void tamarack_raise(int exception);
void start_timer(void);
void exit(int status);

enum ending { RETURN, CALL_BACK, RAISE, CALL_BACK_AND_RAISE };

volatile unsigned interrupts;
static volatile unsigned seed = 1;

static int __attribute__((noinline)) finish(enum ending ending, void *code, int argument) {
    int result = argument;
    if (ending & CALL_BACK && tamarack_call(code, argument, &result)) tamarack_raise(result + 200);
    if (ending & RAISE) tamarack_raise(result + 20);
    return result + 2;
}

/* The last two arguments are on the stack. */
int descend(int depth, enum ending ending, void *code, int argument, int e, int f, int g, int h) {
    unsigned first = seed, second = seed += 3, third = seed += 5, fourth = seed += 7;
    int result = depth ? descend(depth - 1, ending, code, argument, e, f, g, h)
                       : finish(ending, code, argument);
    __asm__ volatile("" : "+r"(first), "+r"(second), "+r"(third), "+r"(fourth));
    if (second != first + 3 || third != first + 8 || fourth != first + 15) exit(101);
    if (e != 5 || f != 6 || g != 7 || h != 8) exit(102);
    return result;
}

static int __attribute__((noinline)) start(int depth) {
    int status = depth ? start(depth - 1) : app_main();
    __asm__ volatile("" : "+r"(depth));
    return status + depth;
}

int main(void) {
#ifdef TIMER
    start_timer();
#endif
    int status = start(10) - 55;
#ifdef TIMER
    if (interrupts < 10000) return 103;
#endif
    return status;
}
