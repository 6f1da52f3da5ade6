// From the number of an element to its offset in each of N strided operands. layout.py packs it.

template <int N> struct Layout {
  int64_ count, rank;
  struct Axis {
    // x / size is (high word of x * magic, plus x) >> shift: a GPU has no integer divider.
    uint64_ size, magic, shift;
    int64_ strides[N];
  } axes[RANK];  // The innermost comes first.
};

template <int N> struct Offsets {
  int64_ of[N];
};

template <int N> INLINE Offsets<N> locate(const Layout<N>& layout, uint64_ number) {
  Offsets<N> offsets = {};
#pragma unroll
  for (int d = 0; d < RANK; d++) {
    bool outermost = d + 1 == layout.rank;
    uint64_ outer = 0;
    if (!outermost)
      outer = (__umul64hi(number, layout.axes[d].magic) + number) >> layout.axes[d].shift;
    int64_ coordinate = number - outer * layout.axes[d].size;
#pragma unroll
    for (int k = 0; k < N; k++) offsets.of[k] += coordinate * layout.axes[d].strides[k];
    if (outermost) break;
    number = outer;
  }
  return offsets;
}
