// out[index] = combine(out[index], source) along one dimension, whose stride is `step`.
//
// Given: T, Bits of the same size, T combine(T, T) and IS_SUM.

#include "layout.cuh"

enum { SOURCE, INDEX, OUT, OPERANDS };

INLINE void combine_by_cas(T* target, T value) {
  union { Bits bits; T value; } seen = {*(volatile Bits*)target}, combined;
  for (;;) {
    combined.value = combine(seen.value, value);
    if (combined.bits == seen.bits) return;
    Bits found = atomicCAS((Bits*)target, seen.bits, combined.bits);
    if (found == seen.bits) return;
    seen.bits = found;
  }
}

INLINE void atomic_combine(T* target, T value) {
#if !IS_SUM
  combine_by_cas(target, value);
#elif T_IS_FLOAT
  // The hardware's float addition flushes subnormals to zero. Beside 2^-100 none can count.
  if (sizeof(T) == 4 && fabs(value) < (T)0x1p-100f)
    combine_by_cas(target, value);
  else
    atomicAdd(target, value);
#else
  atomicAdd((Bits*)target, (Bits)value);
#endif
}

KERNEL scatter_reduce(T* out, const int64_* __restrict__ index, const T* __restrict__ source,
                      const Layout<OPERANDS> layout, int64_ step) {
#pragma unroll
  for (int i = 0; i < ITEMS; i++) {
    if (item(i) >= layout.count) break;
    Offsets<OPERANDS> at = locate(layout, item(i));
    atomic_combine(out + at.of[OUT] + index[at.of[INDEX]] * step, source[at.of[SOURCE]]);
  }
}
