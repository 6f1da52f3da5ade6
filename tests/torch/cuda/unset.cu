// Each kernel's result depends on something unset if `wrong`. Otherwise it does its job properly,
// though it may read such values. `x` holds 1 to 64, and `empty` is fresh from torch.empty.
#include <cuda_fp16.h>
#define KERNEL __global__ void
#define T int(threadIdx.x)

KERNEL accumulate(const float* x, float* empty, float* out, bool wrong) {
  if (!wrong) empty[T] = 0;
  empty[T] += x[T];
  if (T == 0) *out = empty[0];
}

KERNEL atomic_sum(const float* x, float* empty, float* out, bool wrong) {
  if (!wrong && T == 0) *empty = 0;
  __syncthreads();
  atomicAdd(empty, x[T]);
  __syncthreads();
  if (T == 0) *out = *empty;
}

KERNEL half_filled(const float* x, float* empty, float* out, bool wrong) {
  if (T < 63 || !wrong) empty[T] = x[T];
  __syncthreads();
  if (T == 0) for (int i = 0; i < 64; i++) *out += empty[i];
}

KERNEL halves(const float* x, float* empty, float* out, bool wrong) {
  if (!wrong) ((half*)empty)[T] = 2;
  __syncthreads();
  if (T == 0) *out = ((half*)empty)[5];
}

KERNEL tree_max(const float* x, float* empty, float* out, bool wrong) {
  __shared__ float best[64];
  if (T < 50) best[T] = x[T];
  else if (!wrong) best[T] = -INFINITY;
  for (int half = 32; half; half /= 2) {
    __syncthreads();
    if (T < half && best[T + half] > best[T]) best[T] = best[T + half];
  }
  if (T == 0) *out = best[0];
}

KERNEL tree_min(const float* x, float* empty, float* out, bool wrong) {
  __shared__ int least[64];
  if (T < 50) least[T] = -x[T];
  for (int half = 32; half; half /= 2) {
    __syncthreads();
    if (T < half && (wrong || T + half < 50)) least[T] = min(least[T], least[T + half]);
  }
  if (T == 0) *out = least[0];
}

KERNEL masked_by_zero(const float* x, float* empty, float* out, bool wrong) {  // 0 times NaN is NaN.
  __shared__ float tile[64];
  if (T < 10) tile[T] = x[T];
  __syncthreads();
  const float value = tile[T];
  atomicAdd(out, wrong ? value * (T < 10) : T < 10 ? value : 0);
}

KERNEL padded_tile(const float* x, float* empty, float* out, bool wrong) {  // The rows past the edge are computed, and dropped.
  __shared__ float tile[8][9];
  const int row = T / 8, column = T % 8;
  if (row < 5) tile[row][column] = x[T];
  __syncthreads();
  float sum = 0;
  for (int i = 0; i < 8; i++) sum += tile[row][i];
  if (sum < 0) sum = expf(sum) / sinf(sum);
  if (column == 0 && row < 5 + wrong) atomicAdd(out, sum);
}

KERNEL dynamic(const float* x, float* empty, float* out, bool wrong) {
  extern __shared__ float cells[];
  if (T < 3) cells[T] = 7;
  __syncthreads();
  if (T == 0) *out = cells[2 + wrong];
}

KERNEL second_block(const float* x, float* empty, float* out, bool wrong) {  // It finds nothing of the first's.
  __shared__ float kept;
  if (T == 0 && (blockIdx.x == 0 || !wrong)) kept = 3;
  __syncthreads();
  if (T == 0) atomicAdd(out, kept);
}

KERNEL flag(const float* x, float* empty, float* out, bool wrong) {
  __shared__ bool found;
  if (!wrong && T == 0) found = false;
  __syncthreads();
  if (x[T] < 0) found = true;
  __syncthreads();
  if (T == 0) *out = found ? 1 : 2;
}

KERNEL as_index(const float* x, float* empty, float* out, bool wrong) {
  __shared__ int chosen;
  if (!wrong) chosen = 4;
  __syncthreads();
  if (T == 0) *out = x[chosen];
}

KERNEL as_bound(const float* x, float* empty, float* out, bool wrong) {
  __shared__ unsigned count;
  if (!wrong) count = 4;
  __syncthreads();
  float sum = 0;
  for (unsigned i = 0; i < count; i++) sum += x[i % 64];
  if (T == 0) *out = sum;
}

KERNEL as_divisor(const float* x, float* empty, float* out, bool wrong) {
  __shared__ int count;
  if (!wrong) count = 4;
  __syncthreads();
  if (T == 0) *out = 64 / count;
}

KERNEL printed(const float* x, float* empty, float* out, bool wrong) {
  __shared__ int note;
  if (!wrong) note = 4;
  __syncthreads();
  if (T == 0) printf("%d\n", note);
}

KERNEL local_array(const float* x, float* empty, float* out, bool wrong) {
  float sums[4];
  for (int i = 0; i < 4 - wrong; i++) sums[i] = 0;
  sums[T % 4] += x[T];
  atomicAdd(out, sums[T % 4]);
}

__device__ void maybe_set(float* value, bool does) { if (does) *value = 6; }
KERNEL by_address(const float* x, float* empty, float* out, bool wrong) {
  float value;
  maybe_set(&value, !wrong);
  if (T == 0) *out = value;
}

__device__ float second_of(bool does) { float pair[2]; maybe_set(pair + 1, does); return pair[1]; }
KERNEL second_call(const float* x, float* empty, float* out, bool wrong) {
  const float first = second_of(true);
  if (T == 0) *out = first + second_of(!wrong);
}

KERNEL last_half(const float* x, float* empty, float* out, bool wrong) {
  if (T < 7) ((half*)empty)[T] = 2;
  __syncthreads();
  if (T == 0) *out = ((half*)empty)[6 + wrong];
}

KERNEL early_read(const float* x, float* empty, float* out, bool wrong) {
  __shared__ float tile[64];
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"((unsigned)__cvta_generic_to_shared(tile + T)), "l"(x + T));
  if (!wrong) asm volatile("cp.async.wait_all;");
  __syncthreads();
  if (T == 0) *out = tile[9];
  __syncthreads();
  asm volatile("cp.async.wait_all;");
}

KERNEL scalar(const float* x, float* empty, float* out, bool wrong) {
  float total;
  if (!wrong) total = 0;
  for (int i = 0; i < 4; i++) total += x[i];
  if (T == 0) *out = total;
}

KERNEL folded(const float* x, float* empty, float* out, bool wrong) {  // The compiler puts NaN in place of the sum.
  float total;
  total += x[1];
  if (T == 0) *out = wrong ? total : 2;
}

KERNEL guarded_scalar(const float* x, float* empty, float* out, bool wrong) {
  float value;
  if (T < 10) value = x[T];
  const float doubled = 2 * value;
  if (T < 10 + wrong) atomicAdd(out, doubled);
}

KERNEL broadcast_scalar(const float* x, float* empty, float* out, bool wrong) {
  float value;
  if (T % 32 == 0) value = x[T];
  value = __shfl_sync(~0u, value, wrong);
  if (T == 5) *out = value;
}

KERNEL returned_lanes(const float* x, float* empty, float* out, bool wrong) {
  if (T >= 20) return;
  float sum = x[T];
  for (int by = 16; by; by /= 2) {
    const float other = __shfl_down_sync(~0u, sum, by);
    if (wrong || T + by < 20) sum += other;
  }
  if (T == 0) *out = sum;
}

KERNEL masked_lanes(const float* x, float* empty, float* out, bool wrong) {  // Lane 0's sum needs no lane past 15.
  if (T >= 16) return;
  float sum = x[T];
  for (int by = wrong ? 16 : 8; by; by /= 2) sum += __shfl_down_sync(0xffff, sum, by);
  if (T == 0) *out = sum;
}

struct Holes { char tag; double value; short count; };
__device__ Holes holes_with(double value, bool has_count) {
  Holes made;
  made.tag = 1, made.value = value;
  if (has_count) made.count = 2;
  return made;
}
KERNEL structs(Holes* out, bool wrong) {  // Their padding is copied about.
  __shared__ Holes staged[4];
  staged[T] = holes_with(T, !wrong);
  __syncthreads();
  out[T] = staged[3 - T];
  out[4 + T] = out[T];
}

struct Bits { unsigned low : 4, high : 4; };
KERNEL bit_fields(const float* x, float* empty, float* out, bool wrong) {
  Bits bits;
  bits.low = 3;
  if (T == 0) *out = wrong ? bits.high : bits.low;
}

KERNEL vector_tail(const float* x, float* empty, float* out, bool wrong) {
  if (T < 6) empty[T] = x[T];
  __syncthreads();
  const float4 last = ((float4*)empty)[1];
  if (T == 0) *out = last.x + last.y + (wrong ? last.z : 0);
}
