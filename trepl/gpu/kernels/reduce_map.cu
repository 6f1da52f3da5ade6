// A sweep, with a team of threads to each row, so that a row comes from memory once.
//
// Given: what pointwise.cuh takes, with T as Value; Out and to_Out; and EACH_TOTAL(DO), which
// expands to DO(name, stage) for each total. Totals are the last inputs, and come as scalars.
// RESULT, COMBINE and IDENTITY depend on `stage`: first come the STAGES terms, then what each
// total becomes, and last the result.

#include "pointwise.cuh"

#define WARP 32

INLINE T combine(int stage, T a, T b) { return COMBINE; }

// The join of a team's values, for all its members. The whole block must call it.
INLINE T team_total(int stage, T value, int team_size) {
  __shared__ T of_warp[STAGES][BLOCK / WARP];
  for (int distance = least(team_size, WARP) / 2; distance; distance /= 2)
    value = combine(stage, value, __shfl_xor_sync(0xffffffffu, value, distance));
  if (team_size <= WARP) return value;
  if (threadIdx.x % WARP == 0) of_warp[stage][threadIdx.x / WARP] = value;
  __syncthreads();
  const T* own = of_warp[stage] + threadIdx.x / team_size * (team_size / WARP);
  value = own[0];
  for (int warp = 1; warp < team_size / WARP; warp++) value = combine(stage, value, own[warp]);
  return value;
}

INLINE T row_total(int stage, EACH_INPUT(PARAMETERS) const Layout<1 + INPUTS>& along, int tail,
                   int team_size) {
  T total = IDENTITY;
  for (int first = threadIdx.x % team_size; first < along.count; first += ITEMS * team_size) {
    Loaded loaded[ITEMS];
#pragma unroll
    for (int i = 0; i < ITEMS; i++)
      if (first + i * team_size < along.count)
        loaded[i] = load_inputs(EACH_INPUT(ARGUMENTS) along, tail, first + i * team_size);
    T run = IDENTITY;
#pragma unroll
    for (int i = 0; i < ITEMS; i++) {
      if (first + i * team_size >= along.count) break;
      Pack<T> terms = evaluate_pack(EACH_INPUT(ARGUMENTS) loaded[i], stage);
#pragma unroll
      for (int nth = 0; nth < WIDTH; nth++)
        if (nth < loaded[i].length) run = combine(stage, run, terms.elements[nth]);
    }
    total = combine(stage, total, run);
  }
  return team_total(stage, total, team_size);
}

#define DESTINATION(x, stage) T* x##_out,

// In `rows`, the last operand has the totals' strides.
KERNEL reduce_map(Out* out, EACH_INPUT(PARAMETERS) EACH_TOTAL(DESTINATION) const Layout<1 + INPUTS> rows,
             const Layout<1 + INPUTS> along, int team_size, int tail) {
  const int64_ row = (int64_)blockIdx.x * (BLOCK / team_size) + threadIdx.x / team_size;
  const int member = threadIdx.x % team_size;
  // A team past the last row goes through that one again, for the barriers' sake.
  const Offsets<1 + INPUTS> at = locate(rows, least(row, rows.count - 1));
  EACH_INPUT(GO_TO_ROW)
#define AS_SCALAR(x, stage) x##_data = 0;
  EACH_TOTAL(AS_SCALAR)

  const Loaded start = load_inputs(EACH_INPUT(ARGUMENTS) along, tail, 0);
#define TAKE_TOTAL(x, stage)                                                                    \
  x##_scalar = row_total(stage, EACH_INPUT(ARGUMENTS) along, tail, team_size);                  \
  x##_scalar = evaluate_pack(EACH_INPUT(ARGUMENTS) start, STAGES + stage).elements[0];          \
  if (member == 0 && row < rows.count) x##_out[at.of[INPUTS]] = x##_scalar;
  EACH_TOTAL(TAKE_TOTAL)

  for (int number = member; number < along.count && row < rows.count; number += team_size) {
    const Loaded loaded = load_inputs(EACH_INPUT(ARGUMENTS) along, tail, number);
    const Pack<T> values = evaluate_pack(EACH_INPUT(ARGUMENTS) loaded, 2 * STAGES);
    Pack<Out> stored;
#pragma unroll
    for (int nth = 0; nth < WIDTH; nth++) stored.elements[nth] = to_Out(values.elements[nth]);
    store_pack(out + at.of[0] + loaded.out_offset, stored, loaded.length);
  }
}
