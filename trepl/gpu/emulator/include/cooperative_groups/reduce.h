#pragma once
#include <cooperative_groups.h>

namespace cooperative_groups {

template <class V> struct plus { V operator()(V a, V b) const { return a + b; } };
template <class V> struct less { V operator()(V a, V b) const { return b < a ? b : a; } };
template <class V> struct greater { V operator()(V a, V b) const { return a < b ? b : a; } };

template <unsigned N, class V, class Join> V reduce(thread_block_tile<N> tile, V value, Join join) {
  for (unsigned flip = N / 2; flip; flip /= 2) value = join(value, tile.shfl_xor(value, flip));
  return value;
}

}  // namespace cooperative_groups
