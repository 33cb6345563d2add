/* One of each construct that leaves its own kind of statement, operand or edge. */
#include <setjmp.h>
#include <stdarg.h>

struct packet { unsigned kind : 3, urgent : 1; const char *label; double weight[2]; };
typedef int lanes __attribute__((vector_size(16)));
typedef int (*handler)(const struct packet *, ...);

extern int report(const char *, ...), tick(void);
extern _Noreturn void give_up(void);
int counter, limits[8] = {1, 2, [5] = -3};
struct packet first = {5, 1, "first\n", {0.5, -1e100}}, spare;
unsigned long long widest = -1;
void *const pointers[] = {&limits[3], &first.label, (void *)tick};
__thread int calls_here;
handler current;
jmp_buf recovery;

__attribute__((section(".text.early"), aligned(32))) int classify(int code) {
  switch (code) {
  case 1: return tick();
  case 4 ... 9: return counter;
  case -2: give_up();
  default: return limits[code & 7]++;
  }
}

int interpret(const unsigned char *code) {
  static const void *const table[] = {&&add, &&stop};
  int sum = 0;
  goto *table[*code++];
add:
  sum += calls_here;
  goto *table[*code++];
stop:
  return sum;
}

int assembly(int in) {
  int out;
  __asm__("call helper_in_asm");
  __asm__ volatile("# %0 %1 %2 %3" : "=r"(out), "=m"(counter) : "r"(in), "m"(limits[2]), "r"(&spare) : "memory", "cc");
  __asm__ goto("# %l0" :::: failed);
  return out;
failed:
  return -1;
}

int recover(void) {
  if (setjmp(recovery))
    return 1;
  spare = first;
  return current(&spare, first);
}

double arithmetic(_Complex double z, lanes *v, long a, long b, int n, ...) {
  long sum;
  char scratch[n];
  va_list arguments;
  va_start(arguments, n);
  a += va_arg(arguments, int);
  va_end(arguments);
  *v = *v * (lanes){1, 2, 3, 4} + (lanes){n, n, 7, n};
  if (__builtin_add_overflow(a, b, &sum) || report(scratch, z * 2.5i))
    return __builtin_inf();
  return __real__ z / 3.25 + (*v)[1] + (a < b ? a : b) + first.urgent + (unsigned __int128)sum % 1000003;
}

int nested(int n) {
  __label__ out;
  __attribute__((noinline)) int inner(int k) { if (k > n) goto out; return k + n; }
  return inner(tick());
out:
  return 0;
}

void forever(void) {
  for (int i = 0; i < 8; i++)
    limits[i] = tick();
  for (;;)
    if (tick())
      counter++;
}
