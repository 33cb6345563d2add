#include "shapes.h"

extern "C" {
int printf(const char *, ...);
int twice(int), interpret(const char *), picked(void), hook(void), from_archive(void), other_name(int);
int mixed_bag(int, double, ...);
extern const int primes[4];
extern int last_seen, shared_counter;
}

struct Announcer {
  Announcer() { last_seen = 1; }
};
Announcer announcer __attribute__((init_priority(200)));

int main(int count, char **) {
  int total = twice(count) + primes[count] + interpret("\0\0\1") + picked() + hook() + from_archive();
  Square square(count + 2);
  try {
    total += measure(square) + clamp(count, 5) + calls();
    measure(Square(-1));
  } catch (const TooSmall &error) {
    total += error.side;
  }
  last_seen = total;
  printf("%d\n", total + other_name(shared_counter) + mixed_bag(2, 1.5, 3));
}
