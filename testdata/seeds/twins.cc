struct Pair { short first; unsigned bits : 5; double rest[3]; };
void check(int);
#define TWINS(p)                                                                                     \
    static const int p##table[40] = {1, 2, 3};                                                       \
    struct p##Shape { virtual int area(Pair *pair) { return pair->bits * p##table[pair->first]; } }; \
    int p##sum(Pair *pair, long n)                                                                   \
    {                                                                                                \
        Pair copy = *pair;                                                                           \
        try {                                                                                        \
            while (n--) check(copy.rest[n] * 1.5 + "text"[n]);                                       \
        } catch (int) {                                                                              \
            return 1;                                                                                \
        }                                                                                            \
        return 0;                                                                                    \
    }
TWINS(a)
TWINS(b)
void *volatile kept[] = {(void *)asum, (void *)bsum, new aShape, new bShape};
extern "C" int measure(int n) { return ((aShape *)kept[n])->area((Pair *)kept[0]); }
