// Plain matrix products of integers. They wrap, so only their size matters: that is `stored`.

#include "types.h"

typedef uint64_ T;

#include "contract/product.h"

INLINE T read_element(Factor factor, int64_ at) {
  switch (factor.stored) {
    case 1: return ((const uint8_ *)factor.data)[at];
    case 2: return ((const int16_ *)factor.data)[at];
    case 4: return ((const int32_ *)factor.data)[at];
    default: return ((const int64_ *)factor.data)[at];
  }
}

INLINE T multiply_add(T a, T b, T sum) { return a * b + sum; }

INLINE void add_to_element(const Product *p, int64_ at, T sum, int is_first, int stored) {
  if (!is_first) sum += read_element((Factor){p->out, stored}, at);
  switch (stored) {
    case 1: ((uint8_ *)p->out)[at] = sum; break;
    case 2: ((int16_ *)p->out)[at] = sum; break;
    case 4: ((int32_ *)p->out)[at] = sum; break;
    default: ((int64_ *)p->out)[at] = sum;
  }
}

#include "contract/scalars.h"

TASK(contract_integers) {
  const Product p = share_of(data, (const Plan *)plan, number);
  switch (p.left.stored) {
    case 1: return by_scalars(&p, 1);
    case 2: return by_scalars(&p, 2);
    case 4: return by_scalars(&p, 4);
    default: return by_scalars(&p, 8);
  }
}
