// out = formula(inputs).

#include "pointwise.cuh"

KERNEL map(Value* out, EACH_INPUT(PARAMETERS) const Layout<1 + INPUTS> layout, int tail) {
  // The output may be an input, so the compiler cannot start the loads together unless we do.
  Loaded loaded[ITEMS];
#pragma unroll
  for (int i = 0; i < ITEMS; i++) {
    if (item(i) >= layout.count) break;
    loaded[i] = load_inputs(EACH_INPUT(ARGUMENTS) layout, tail, item(i));
  }
#pragma unroll
  for (int i = 0; i < ITEMS; i++) {
    if (item(i) >= layout.count) break;
    Pack<Value> result = evaluate_pack(EACH_INPUT(ARGUMENTS) loaded[i]);
    store_pack(out + loaded[i].out_offset, result, loaded[i].length);
  }
}
