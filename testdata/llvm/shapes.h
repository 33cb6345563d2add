struct TooSmall {
  int side;
};

struct Shape {
  virtual ~Shape() {}
  virtual int area() const = 0;
};

struct Square : Shape {
  explicit Square(int side);
  int area() const override;
  int side;
};

template <class T> __attribute__((noinline)) T clamp(T value, T most) { return value < most ? value : most; }

inline int calls() {
  static int count;
  return ++count;
}

int measure(const Shape &shape);
