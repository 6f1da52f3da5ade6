// Uniform floats or, if NORMAL, normal ones. One counter gives WIDTH of them: 4 floats, 2 doubles.
//
// Given: Out and to_Out.

#include "philox.cuh"

// In [0, 1), with every bit of the significand random.
INLINE T unit(const RandomBits& bits, int nth) {
  if (sizeof(T) == 8) return (T)(bits.half(nth) >> 11) * (T)0x1p-53;
  return (T)(bits.words[nth] >> 8) * (T)0x1p-24;
}

// In (0, 1], and as near to 0 as the bits allow: that sets how far the normal's tails reach.
INLINE T positive_unit(const RandomBits& bits, int nth) {
  if (sizeof(T) == 8) return ((T)bits.half(nth) + (T)0.5) * (T)0x1p-64;
  return ((T)bits.words[nth] + (T)0.5) * (T)0x1p-32;
}

// Uniform: from `a` to `b`, held between two values that Out has. Normal: mean `a`, deviation `b`.
KERNEL random_floats(Out* out, int64_ count, uint64_ seed, uint64_ counter, T a, T b, T lowest,
                     T highest) {
  for (int i = 0; i < ITEMS; i++) {
    int64_ first = item(i) * WIDTH;
    if (first >= count) break;
    RandomBits bits = philox(seed, counter + item(i));
    T values[WIDTH];
#if NORMAL
#pragma unroll
    for (int e = 0; e < WIDTH; e += 2) {  // Box and Muller's transform.
      T radius = b * sqrt(-2 * log(positive_unit(bits, e))), half_turns = 2 * unit(bits, e + 1);
      values[e] = a + radius * cospi(half_turns);
      values[e + 1] = a + radius * sinpi(half_turns);
    }
#else
#pragma unroll
    for (int e = 0; e < WIDTH; e++) {
      T share = unit(bits, e);  // b - a might overflow.
      values[e] = maximum(lowest, minimum(a * (1 - share) + b * share, highest));
    }
#endif
#pragma unroll
    for (int e = 0; e < WIDTH; e++)
      if (first + e < count) out[first + e] = to_Out(values[e]);
  }
}
