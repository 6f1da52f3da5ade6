// Each kernel races if `wrong`, and otherwise does the same job properly, or races harmlessly.
#include <cuda_fp16.h>
#define I int(blockIdx.x * blockDim.x + threadIdx.x)
#define N int(gridDim.x * blockDim.x)
#define KERNEL __global__ void
__device__ int counter;

KERNEL histogram(int* x, int* y, bool wrong) {
  if (wrong) y[x[I] % 7] += 1;
  else atomicAdd(&y[x[I] % 7], 1);
}

KERNEL byte_counts(int* x, int* y, bool wrong) { ((char*)y)[wrong ? I / 2 : I] += 1; }

KERNEL block_sums(int* x, int* y, bool wrong) {
  if (threadIdx.x == 0) y[wrong ? 0 : blockIdx.x] += x[I];
}

KERNEL cleared_sum(int* x, int* y, bool wrong) {
  if (wrong && I == 0) *y = 0;
  atomicAdd(y, x[I]);
}

KERNEL broadcast(int* x, int* y, bool wrong) {
  if (threadIdx.x == 0) y[blockIdx.x] = 5;
  if (!wrong) __syncthreads();
  x[I] /= y[blockIdx.x];
}

KERNEL shift(int* x, int* y, bool wrong) {
  if (I + 1 < N) (wrong ? x : y)[I] = x[I + 1];
}

KERNEL prefix_sum(int* x, int* y, bool wrong) {
  if (I > 0) (wrong ? x : y)[I] = x[I] + x[I - 1];
}

KERNEL halving(int* x, int* y, bool wrong) {
  for (int half = blockDim.x / 2; half; half /= 2) {
    if (threadIdx.x < half) x[I] += x[I + half];
    if (half <= 32 && !wrong) __syncwarp();
    else if (!wrong) __syncthreads();
  }
  if (threadIdx.x == 0) y[blockIdx.x] = x[I];
}

KERNEL grid_barrier(int* x, int* y, bool wrong) {
  x[I] *= 2;
  __syncthreads();
  y[I] = x[wrong ? N - 1 - I : I ^ 63];
}

KERNEL pairs(int* x, int* y, bool wrong) {
  if (I < N / 2) ((int2*)y)[wrong ? 0 : I] = ((int2*)x)[I];
}

KERNEL halves(int* x, int* y, bool wrong) { ((half*)y)[wrong ? threadIdx.x : I] = x[I]; }

KERNEL made_pairs(int* x, int* y, bool wrong) {
  if (I < N / 2) ((int2*)y)[wrong ? 0 : I] = make_int2(x[I], 0);
}

KERNEL half_sum(int* x, int* y, bool wrong) {
  half* sum = (half*)y + (wrong ? 0 : I);
  *sum = __hadd(*sum, __float2half(1));
}

KERNEL variable(int* x, int* y, bool wrong) {
  if (wrong || I == 0) counter++;
}

KERNEL any_winner(int* x, int* y, bool wrong) {
  if (x[I] % 50 == 0 && wrong) *y = I;
  else if (x[I] % 50 == 0) *(volatile int*)y = I;
}

KERNEL last_block(int* x, int* y, bool wrong) {
  __shared__ bool is_last;
  if (threadIdx.x == 0) {
    y[2 + blockIdx.x] = x[I];
    if (!wrong) __threadfence();
    is_last = atomicAdd(y, 1) == gridDim.x - 1;
  }
  __syncthreads();
  if (is_last && threadIdx.x < gridDim.x) atomicAdd(y + 1, y[2 + threadIdx.x]);
}

// Each thread loads (1) or stores (2) once a round, as its part of the script says.
KERNEL scripted(const int2* script, const int* waits, int rounds, int* global) {
  __shared__ int shared[8];
  volatile int kept;
  int* cells = global ? global : shared;
  if (I == 0) cells[7] = 1;  // Or the cells might be taken for marks.
  for (int round = 0; round < rounds; round++) {
    int2 step = script[round * N + I];
    if (step.x == 1) kept = cells[step.y];
    if (step.x == 2) cells[step.y] = round * N + I;
    if (waits[round] == 1) __syncwarp();
    if (waits[round] == 2) __syncthreads();
  }
}

// These race on purpose, and their results do not depend on the order.

KERNEL search(int* levels, int* found, int level) {
  if (levels[I] != level) return;
  int neighbours[] = {(I + 1) % N, 2 * I % N};
  for (int next : neighbours)
    if (levels[next] < 0) levels[next] = level + 1, *found = 1;
}

KERNEL shortest_paths(int* d, int k) {
  int i = blockIdx.x, j = threadIdx.x, n = blockDim.x;
  d[i * n + j] = min(d[i * n + j], d[i * n + k] + d[k * n + j]);
}

KERNEL contains(int* x, int* found, int wanted) {
  if (!*found && x[I] % 50 == wanted) *found = 1;
}

KERNEL largest(int* x, int* most) {
  if (x[I] > *most) atomicMax(most, x[I]);
}

KERNEL locked_sum(int* x, int* lock, int* sum) {
  if (threadIdx.x) return;
  while (atomicCAS(lock, 0, 1)) {}
  __threadfence();
  *sum += x[I];
  __threadfence();
  atomicExch(lock, 0);
}
