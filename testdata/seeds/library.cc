struct Shape {
    virtual int area() const { return 0; }
    virtual ~Shape() {}
};
struct Named {
    virtual const char *name() const { return "shape"; }
};
struct Square : Shape, Named {
    int side = 3;
    int area() const override { return side * side; }
    const char *name() const override { return "square"; }
};
asm(".globl from_asm\nfrom_asm: .long 1");
static const double scales[] = {0.5, 1.5, 2.5};
thread_local int calls;
int (*hook)(int);

static int twice(int x) { return x > 10 ? x : 2 * x; }
__attribute__((constructor)) static void start() { hook = twice; }
extern "C" int alias_of_measure(int) __attribute__((weak, alias("measure")));
Shape *make() { return new Square; }

extern "C" int measure(int n)
{
    Shape *shape = make();
    int total = 0;
    try {
        for (int i = 0; i < n; i++)
            total += hook(shape->area()) * scales[i % 3];
    } catch (int error) {
        total = error;
    }
    delete shape;
    return total + ++calls;
}
