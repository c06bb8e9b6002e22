static int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }

int run(int rounds) {
    int sum = 0;
    for (; rounds > 0; rounds--) sum += fib(19 + (rounds & 1));
    return sum;
}
