#include <iostream>
__constant__ int table[4];
__global__ void store(const int* x, int* out, int i) { out[threadIdx.y == 3 && blockIdx.x ? i : 0] = x[0]; }
__global__ void load(const int* x, int* out, unsigned i) { out[0] = x[i]; }
__global__ void vector(int* x, int i) { *(int4*)(x + i) = make_int4(1, 2, 3, 4); }
__global__ void cast_away(const int* x, int i) { if (i) *(int*)x = 1; }
__global__ void tile(int i) { __shared__ int rows[4][8]; rows[i / 8][threadIdx.x] = 1; }
__device__ void put(int* target, int i) { target[i] = 1; }
__global__ void passed(int i) { __shared__ int first[64], second[64]; put(first, i), put(second, 0); }
__global__ void dynamic(int i) { extern __shared__ int cells[]; cells[i] = 1; }
__global__ void local(int* out, int i) { int own[4] = {}; out[0] = own[i]; }
__global__ void constant(int* out, int i) { out[0] = table[i]; }
__global__ void atomic(int* out, int i) { atomicAdd(out + i, 1); }
__global__ void divide(int* out, int i) { out[0] = 7 / i; }
__global__ void insist(int i) { printf("before\n"); assert(i > 0); }
__device__ int deep(int i) { volatile int pad[64]; pad[0] = i; return i ? deep(i - 1) + pad[0] : 0; }
__global__ void recurse(int* out, int i) { out[0] = deep(i); }
__global__ void early(int i) { if (threadIdx.x >= i) return; __syncthreads(); }
__global__ void forked(int i) { if (threadIdx.x < i) __syncthreads(); else __syncthreads(); }
__global__ void mirror(int* out, int i) {
  __shared__ int cells[64];
  cells[threadIdx.x] = threadIdx.x;
  if (i != 1) __syncthreads();
  out[threadIdx.x] = cells[63 - threadIdx.x];
  if (i == 2) __syncwarp();
  if (i != 2) __syncthreads();
  cells[threadIdx.x] = -5;
}
__global__ void scalar(int* out, int i) {
  __shared__ int one;
  if (threadIdx.x == 0) one = 1;
  if (i) __syncthreads();
  out[threadIdx.x] = one;
}
__global__ void count(int i) { __shared__ int n; n = 0; __syncthreads(); if (i) n++; else atomicAdd(&n, 1); }
__device__ int get(const int* source, int i) { return source[i]; }
__global__ void looked_up(int* out, int i) { out[0] = get(table, i); }
__global__ void bytes(int i) { __shared__ int w[4]; int t = threadIdx.y; ((char*)w)[t] = t; if (i) w[0] = t; }
__global__ void active(int* out) { if (threadIdx.x % 2) out[threadIdx.x] = __activemask(); }
__global__ void endless(int* out) { out[0] = 1; printf("started\n"); for (;;) {} }
__global__ void unset(int i) { __shared__ double n[300]; if (!i) memset(n, 0, sizeof n); __syncthreads(); atomicAdd(n + 299, 1); }
__global__ void own_atomic(int i) { int n = 0; if (i) atomicAdd(&n, 1); }
__global__ void heap(int* out, int i) { int* own = (int*)malloc(8); own[i] = 5; atomicAdd(out, own[i]); free(own); }
__global__ void forgetful(float* out) { float sums[4]; sums[threadIdx.x] += 1; *out = sums[0]; }
__global__ void column(int i) { __shared__ int grid[4][8]; grid[threadIdx.y][i] = 1; }
__global__ void local_column(int* out, int i) { int grid[2][3] = {}; out[0] = grid[0][i]; }
__global__ void literal(int* out, int i) { int first[4] = {}, second[4] = {};
out[0] = i ? first[4] : second[i]; }
struct Record { int head[2], tail[2]; };
__global__ void member(int* out, int i) { Record record = {}; out[0] = record.head[i]; }
__global__ void local_passed(int i) { int own[4], next[4]; put(own, i), put(next, 0); }
__device__ int near[4], far[4];
__global__ void variable_passed(int i) { put(near, i), put(far, 0); }
__global__ void flattened(int i) { __shared__ int rows[4][8]; int* flat = &rows[0][0]; flat[i] = 1; rows[1][threadIdx.y] = 1; }
__global__ void remainder(int* out, int i) { out[0] = 7ul % i; }
__global__ void stranger(int i) { __syncwarp(i); }
__global__ void lonely(int i) { if (threadIdx.y < i) __syncwarp(); else __syncthreads(); }
__global__ void waiting(int* out, int i) { while (*(volatile int*)out != i) {} }
__global__ void followed(int** rows, int i) { rows[blockIdx.x][i] = 1; }
__global__ void __launch_bounds__(64) bounded() {}
__global__ void hungry(float* x) {
  float kept[80];
#pragma unroll
  for (int i = 0; i < 80; i++) kept[i] = ((volatile float*)x)[i];
#pragma unroll
  for (int i = 0; i < 80; i++) ((volatile float*)x)[79 - i] = kept[i];
}
__global__ void textured(float* out, cudaTextureObject_t texture) { *out = tex1Dfetch<float>(texture, 0); }
__global__ void constant_store(int i) { if (i) table[i] = 1; }
__global__ void first_row(int i) { __shared__ short rows[4][8]; rows[0][i] = 1; }
__global__ void shared_member(int i) { __shared__ Record all[3]; all[threadIdx.y % 3].head[i] = 1; }
__global__ void pointed_member(Record* all, int i) { all[threadIdx.y].tail[i] = 0; }
__global__ void pointed_row(int (*rows)[4], int i) { rows[threadIdx.y][i] = 0; }
__global__ void wide_store(int* out, int i) { __shared__ __align__(16) short s[16]; *(int4*)(s + i) = {}; }
__global__ void ranged(const int* begin, const int* end, int* out) { for (; begin < end; begin++) *out += *begin; }
