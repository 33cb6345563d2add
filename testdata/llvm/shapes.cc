#include "shapes.h"

Square::Square(int side) : side(side) {}

int Square::area() const {
  if (side < 0) throw TooSmall{side};
  return side * side;
}

int measure(const Shape &shape) { return clamp(shape.area(), 100) + calls(); }
int never_measured(const Shape &shape) { return shape.area() + 1; }
