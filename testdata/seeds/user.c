int measure(int);
static int ready;
__attribute__((constructor)) static void start(void) { ready = 1; }
int main(int argc, char **argv) { return measure(argc + ready); }
