// Sets a zeroed flag if a predicate holds anywhere.

#include "pointwise.cuh"

KERNEL any_true(Value* flag, EACH_INPUT(PARAMETERS) const Layout<1 + INPUTS> layout, int tail) {
  Value found = 0;
#pragma unroll
  for (int i = 0; i < ITEMS; i++) {
    if (item(i) >= layout.count) break;
    Loaded loaded = load_inputs(EACH_INPUT(ARGUMENTS) layout, tail, item(i));
    Pack<Value> result = evaluate_pack(EACH_INPUT(ARGUMENTS) loaded);
#pragma unroll
    for (int e = 0; e < WIDTH; e++) found |= result.elements[e];
  }
  if (found) *flag = 1;
}
