// Exceptions, and one of each kind of symbol family.
namespace gui {
struct Drawable { virtual ~Drawable(); virtual int draw() const; int depth; };
struct Clickable { virtual ~Clickable(); virtual int click(int); };
struct Widget : Drawable, Clickable {
  Widget(int);
  Widget(const Widget &);
  ~Widget() override;
  int click(int) override;
};
Widget::Widget(int d) { depth = d; }
Widget::~Widget() { draw(); }
int Widget::click(int n) { return n + depth; }

template <class T> struct Box : virtual Clickable { Box() {} ~Box() override {} T item; };
template struct Box<int>;
template <class T> struct Plain { Plain(); T item; };
template <class T> Plain<T>::Plain() : item(3) {}
template struct Plain<long>;
}

struct Failure { int code; };
int may_throw(int);
gui::Widget make_widget();

int guarded(gui::Drawable &shape) {
  try {
    gui::Widget local = make_widget();
    return may_throw(shape.draw());
  } catch (const Failure &failure) {
    return failure.code;
  } catch (...) {
    throw;
  }
}
int promised() noexcept { return may_throw(1); }
int limited() throw(Failure) { return may_throw(2); }

int next_id() { static int id = may_throw(3); return id++; }
gui::Drawable shelf[3];
thread_local int per_thread = may_throw(4);
int read_per_thread() { return per_thread; }
const Failure &last_failure = Failure{may_throw(5)};

#ifdef __x86_64__
__attribute__((target_clones("default", "avx2"))) int scale(int n) { return may_throw(n) * 3; }
__attribute__((target("default"))) int pick() { return 1; }
__attribute__((target("avx2"))) int pick() { return 2; }
int use_versions() { return scale(pick()); }
#endif
