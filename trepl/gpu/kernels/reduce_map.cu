// A ReduceMap, with a group of threads to each row, so that a row is read from memory once.
//
// Given: what pointwise.cuh takes, with T as Value; Out and to_Out; and EACH_STAT(DO), which
// expands to DO(name, stage) for each statistic. They are the last inputs, and come as scalars.
// RESULT, COMBINE and IDENTITY depend on `stage`: first come the STAGES terms, then each
// finished statistic, and last the result.

#include "pointwise.cuh"

#define WARP 32

INLINE T combine(int stage, T a, T b) { return COMBINE; }

// Reduces a group's values, for all its members. The whole block must call it.
INLINE T group_all_reduce(int stage, T value, int group_size) {
  __shared__ T of_warp[STAGES][BLOCK / WARP];
  for (int distance = minimum(group_size, WARP) / 2; distance; distance /= 2)
    value = combine(stage, value, __shfl_xor_sync(0xffffffffu, value, distance));
  if (group_size <= WARP) return value;
  if (threadIdx.x % WARP == 0) of_warp[stage][threadIdx.x / WARP] = value;
  __syncthreads();
  const T* own = of_warp[stage] + threadIdx.x / group_size * (group_size / WARP);
  value = own[0];
  for (int warp = 1; warp < group_size / WARP; warp++) value = combine(stage, value, own[warp]);
  return value;
}

INLINE T reduce_row(int stage, EACH_INPUT(PARAMETERS) const Layout<1 + INPUTS>& along, int tail,
                    int group_size) {
  T acc = IDENTITY;
  for (int first = threadIdx.x % group_size; first < along.count; first += ITEMS * group_size) {
    Loaded loaded[ITEMS];
#pragma unroll
    for (int i = 0; i < ITEMS; i++)
      if (first + i * group_size < along.count)
        loaded[i] = load_inputs(EACH_INPUT(ARGUMENTS) along, tail, first + i * group_size);
    T run = IDENTITY;
#pragma unroll
    for (int i = 0; i < ITEMS; i++) {
      if (first + i * group_size >= along.count) break;
      Pack<T> terms = evaluate_pack(EACH_INPUT(ARGUMENTS) loaded[i], stage);
#pragma unroll
      for (int nth = 0; nth < WIDTH; nth++)
        if (nth < loaded[i].length) run = combine(stage, run, terms.elements[nth]);
    }
    acc = combine(stage, acc, run);
  }
  return group_all_reduce(stage, acc, group_size);
}

#define DESTINATION(x, stage) T* x##_out,

// In `rows`, the last operand has the statistics' strides.
KERNEL reduce_map(Out* out, EACH_INPUT(PARAMETERS) EACH_STAT(DESTINATION)
                  const Layout<1 + INPUTS> rows, const Layout<1 + INPUTS> along,
                  int group_size, int tail) {
  const int64_ row = (int64_)blockIdx.x * (BLOCK / group_size) + threadIdx.x / group_size;
  const int member = threadIdx.x % group_size;
  // A group past the last row repeats that row, so that it reaches the barriers.
  const Offsets<1 + INPUTS> at = locate(rows, minimum(row, rows.count - 1));
  EACH_INPUT(GO_TO_ROW)
#define AS_SCALAR(x, stage) x##_data = 0;
  EACH_STAT(AS_SCALAR)

  const Loaded start = load_inputs(EACH_INPUT(ARGUMENTS) along, tail, 0);
#define COMPUTE_STAT(x, stage)                                                                  \
  x##_scalar = reduce_row(stage, EACH_INPUT(ARGUMENTS) along, tail, group_size);                \
  x##_scalar = evaluate_pack(EACH_INPUT(ARGUMENTS) start, STAGES + stage).elements[0];          \
  if (member == 0 && row < rows.count) x##_out[at.of[INPUTS]] = x##_scalar;
  EACH_STAT(COMPUTE_STAT)

  for (int number = member; number < along.count && row < rows.count; number += group_size) {
    const Loaded loaded = load_inputs(EACH_INPUT(ARGUMENTS) along, tail, number);
    const Pack<T> values = evaluate_pack(EACH_INPUT(ARGUMENTS) loaded, 2 * STAGES);
    Pack<Out> stored;
#pragma unroll
    for (int nth = 0; nth < WIDTH; nth++) stored.elements[nth] = to_Out(values.elements[nth]);
    store_pack(out + at.of[0] + loaded.out_offset, stored, loaded.length);
  }
}
