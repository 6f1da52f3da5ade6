// Whole numbers from `low` on, out of `range` of them, where 0 stands for 2^64.
//
// Given: Out and to_Out.

#include "philox.cuh"

// The top word of a 128-bit fraction times the range. With 64 bits a wide range would be biased.
INLINE uint64_ scale(const RandomBits& bits, uint64_ range) {
  if (range == 0) return bits.half(1);
  uint64_ middle = bits.half(1) * range;
  bool carry = middle + __umul64hi(bits.half(0), range) < middle;
  return __umul64hi(bits.half(1), range) + carry;
}

KERNEL random_integers(Out* out, int64_ count, uint64_ seed, uint64_ counter, uint64_ low,
                       uint64_ range) {
  for (int i = 0; i < ITEMS && item(i) < count; i++)
    out[item(i)] = to_Out((T)(low + scale(philox(seed, counter + item(i)), range)));
}
