// Functions on the compute type T that are too long for a formula's one expression.
// Valid as C, C++ and CUDA. It has no include guard: C++ may take it once in each namespace.

#if T_IS_FLOAT

INLINE T absolute(T a) { return fabs(a); }
INLINE T truncated_remainder(T a, T b) { return fmod(a, b); }
INLINE T truncated_quotient(T a, T b) { return trunc(a / b); }
INLINE T power(T a, T b) { return pow(a, b); }

INLINE T floored_remainder(T a, T b) {
  T rest = fmod(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

// Python's rule: floor(a / b) would round 1 / 0.1 up to 10 before it floors.
INLINE T floored_quotient(T a, T b) {
  if (b == 0) return a / b;
  T rest = fmod(a, b);
  T quotient = (a - rest) / b - (T)(rest != 0 && (rest < 0) != (b < 0));
  if (quotient == 0) return copysign((T)0, a / b);
  T whole = floor(quotient);
  return quotient - whole > (T)0.5 ? whole + 1 : whole;
}

#else

// Unsigned arithmetic wraps by definition; signed overflow is undefined on a GPU.
INLINE T negated(T a) { return (T)(0 - (uint64_)a); }
INLINE T absolute(T a) { return a > 0 ? a : negated(a); }

// The engine has refused a divisor of 0. The least integer over -1 would kill the process.
INLINE int is_minus_one(T b) { return (int64_)b == -1; }
INLINE T truncated_remainder(T a, T b) { return is_minus_one(b) ? 0 : a % b; }
INLINE T truncated_quotient(T a, T b) { return is_minus_one(b) ? negated(a) : a / b; }

INLINE int rounds_down(T a, T b) { return truncated_remainder(a, b) != 0 && (a > 0) != (b > 0); }
INLINE T floored_remainder(T a, T b) { return truncated_remainder(a, b) + (rounds_down(a, b) ? b : 0); }
INLINE T floored_quotient(T a, T b) { return truncated_quotient(a, b) - rounds_down(a, b); }

INLINE uint64_ magnitude(T a) { return a > 0 ? (uint64_)a : 0 - (uint64_)(int64_)a; }

INLINE T greatest_divisor(T a, T b) {
  uint64_ larger = magnitude(a), smaller = magnitude(b);
  while (smaller) {
    const uint64_ rest = larger % smaller;
    larger = smaller, smaller = rest;
  }
  return (T)larger;
}

// The engine has refused a negative exponent.
INLINE T power(T a, T b) {
  uint64_ result = 1, square = (uint64_)a;
  for (uint64_ rest = (uint64_)b; rest; rest >>= 1, square *= square)
    if (rest & 1) result *= square;
  return (T)result;
}

// A shift by a negative count, or by the width or more, moves every bit out.
INLINE int shifts_out(T b) { return (uint64_)b >= 8 * sizeof(T); }
INLINE T shift_left(T a, T b) { return shifts_out(b) ? 0 : (T)((uint64_)a << b); }
INLINE T shift_right(T a, T b) { return shifts_out(b) ? (T)((int64_)a >> 63) : a >> b; }

#endif
