// A formula over packs of its inputs.
//
// Given: EACH_INPUT(DO), which expands to DO(a, 1) DO(b, 2)...; for each input its type In_a and
// from_In_a; and RESULT, the formula in a, b... as a Value. Operand 0 of the layout is the output.

#include "layout.cuh"
#include "pack.cuh"

// An input is a scalar where its pointer is null, so `x + 1` and `x + y` are the same kernel.
#define PARAMETERS(x, k) const In_##x *x##_data, T x##_scalar,
#define ARGUMENTS(x, k) x##_data, x##_scalar,
#define GO_TO_ROW(x, k) if (x##_data) x##_data += at.of[k];

struct Loaded {
#define FIELD(x, k) Pack<In_##x> x;
  EACH_INPUT(FIELD)
  int64_ out_offset;
  int length;
};

INLINE Loaded load_inputs(EACH_INPUT(PARAMETERS) const Layout<1 + INPUTS>& layout, int tail,
                          int64_ number) {
  Offsets<1 + INPUTS> at = locate(layout, number);
  Loaded loaded = {};
  loaded.out_offset = at.of[0];
  loaded.length = pack_length(number, layout.count, tail);
#define LOAD(x, k) \
  if (x##_data)    \
    loaded.x = load_pack(x##_data + at.of[k], layout.axes[0].strides[k] ? loaded.length : 1);
  EACH_INPUT(LOAD)
  return loaded;
}

INLINE Pack<Value> evaluate_pack(EACH_INPUT(PARAMETERS) const Loaded& loaded, int stage = 0) {
  Pack<Value> result;
#pragma unroll
  for (int nth = 0; nth < WIDTH; nth++) {
#define CONVERT(x, k) T x = x##_data ? from_In_##x(loaded.x.elements[nth]) : x##_scalar;
    EACH_INPUT(CONVERT)
    result.elements[nth] = RESULT;
  }
  return result;
}
