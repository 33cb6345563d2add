#include <stdarg.h>

const int primes[4] = {2, 3, 5, 7};
int last_seen;
int shared_counter __attribute__((common));
_Thread_local int depth;
static const char kept[] __attribute__((used)) = "kept \"whole\"";
int registered __attribute__((section("registry"))) = 1;
struct packet {
  char kind;
  long double weight;
  struct packet *next;
  short tags[3];
} first = {1, 2.5, &first, {1, -2, 3}};

int twice(int value) { return value * 2; }
int other_name(int) __attribute__((alias("twice")));
__attribute__((weak)) int hook(void) { return 100; }
__attribute__((visibility("hidden"))) int unused(void) { return depth++ + first.kind; }

int interpret(const char *code) {
  static const void *const labels[] = {&&add, &&stop};
  int total = 0;
  goto *labels[(int)*code++];
add:
  total++;
  goto *labels[(int)*code++];
stop:
  return total;
}

typedef float quad __attribute__((vector_size(16)));

int mixed_bag(int choice, double scale, ...) {
  va_list rest;
  va_start(rest, scale);
  int extra = va_arg(rest, int);
  va_end(rest);
  quad values = {scale, -scale, 2, 3};
  values = values * __builtin_shufflevector(values, values, 1, 0, 3, 2);
  switch (choice) {
  case 0: return __atomic_fetch_add(&shared_counter, 1, __ATOMIC_SEQ_CST);
  case 1: return __sync_val_compare_and_swap(&shared_counter, extra, 2);
  case 7: __atomic_thread_fence(__ATOMIC_SEQ_CST); break;
  case 9: __asm__ goto("" : : : : out);
  }
  return extra + (values[choice & 3] > 1.0f ? 1 : 2);
out:
  return -1;
}
