"""A small program with one of everything that an explanation tells."""

from programs import Program

PROGRAM = Program(
    files={
        "main.cc": """
            namespace shop { int price(int); int price(long); }
            extern "C" int audit();
            static __attribute__((noinline)) int twin(int n) { return n * n + 3; }
            int main(int n, char **) { return shop::price(n) + audit() + twin(n) == 0; }""",
        "shop.cc": """
            int sales;
            static int rates[64] = {1, 2};
            static __attribute__((noinline)) int twin(int n) { return rates[n] * n + rates[n + 1] / n; }
            namespace shop {
            int price(int n) { sales += n; return twin(n); }
            int price(long n) { return n; }
            }
            extern "C" __attribute__((weak)) int audit() { return 0; }""",
        "audit.c": "extern int sales; int audit(void) { return sales; }",
        "spare.c": "int spare(void) { return 1; }",
    },
    steps=["$AR rc libspare.a spare.o"],
    link="-flto-partition=1to1 main.o shop.o audit.o libspare.a",
    prints="",
)
