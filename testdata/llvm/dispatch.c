static int portable(void) { return 10; }
static int fast(void) { return 20; }
static volatile int is_fast;
static int (*choose(void))(void) { return is_fast ? fast : portable; }
int chosen(void) __attribute__((ifunc("choose")));
int picked(void) { return chosen(); }
int hook(void) { return 1000; }
