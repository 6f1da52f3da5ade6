// The positions of a boolean vector's true elements. The data are the output and the vector, and
// the plan is their lengths. Whatever another thread does to the vector, the output is just filled.

#include "types.h"
#include "../kernels/loop.h"

// A bit for each of 64 bytes, set unless it is zero.
INLINE uint64_ nonzero_bits(const bool_ *bytes) {
  const uint64_ low = 0x7f7f7f7f7f7f7f7fULL;
  uint64_ words[8], any = 0, bits = 0;
  __builtin_memcpy(words, bytes, sizeof words);
  for (int k = 0; k < 8; k++) any |= words[k];
  if (!any) return 0;
  for (int k = 0; k < 8; k++) {
    const uint64_ tops = (((words[k] & low) + low) | words[k]) & ~low;
    bits |= (tops * 0x0002040810204081ULL >> 56) << 8 * k;  // The product lines the tops up.
  }
  return bits;
}

TASK(nonzero) {
  int64_ *restrict out = data[0];
  const bool_ *mask = data[1];
  const int64_ count = plan[0], length = plan[1];
  int64_ found = 0, i = 0;
  for (; i + 64 <= length; i += 64)
    for (uint64_ bits = nonzero_bits(mask + i); bits && found < count; bits &= bits - 1)
      out[found++] = i + __builtin_ctzll(bits);
  for (; i < length && found < count; i++) out[found] = i, found += mask[i] != 0;
  while (found < count) out[found++] = 0;
}
