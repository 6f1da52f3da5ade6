// Threads that signal to each other. Each kernel races if `wrong`, and otherwise leaves its answer
// in y[0]. `x` holds 1, 2, 3..., and `y` zeros.
#define KERNEL __global__ void
#define T int(threadIdx.x)
#define B int(blockIdx.x)
#define I int(blockIdx.x * blockDim.x + threadIdx.x)
#define N int(gridDim.x * blockDim.x)

KERNEL lock_for_each_thread(int* x, int* y, bool wrong) {
  while (atomicCAS(y + 1, 0, 1)) {}
  __threadfence();
  *y += x[I];
  if (!wrong) __threadfence();
  atomicExch(y + 1, 0);
}

KERNEL two_locks(int* x, int* y, bool wrong) {
  if (T) return;
  int* lock = y + 1 + (wrong ? B % 2 : 0);
  while (atomicCAS(lock, 0, 1)) {}
  __threadfence();
  *y += x[I];
  __threadfence();
  *(volatile int*)lock = 0;
}

KERNEL fence_for_the_block(int* x, int* y, bool wrong) {
  if (T) return;
  while (atomicCAS(y + 1, 0, 1)) {}
  *y += x[I];
  if (wrong) __threadfence_block();
  else __threadfence();
  atomicExch(y + 1, 0);
}

KERNEL ticket_lock(int* x, int* y, bool wrong) {
  if (T % 32) return;
  const int ticket = atomicAdd(y + 1, 1);
  while (!wrong && *(volatile int*)(y + 2) != ticket) {}
  __threadfence();
  *y += x[I];
  __threadfence();
  atomicAdd(y + 2, 1);
}

KERNEL chained_blocks(int* x, int* y, bool wrong) {  // Each waits for the next, and then all of them have been seen.
  if (T) return;
  if (B + 1 < gridDim.x) while (!atomicAdd(y + 2 + B, 0)) {}
  if (B == 0) for (int b = 1; b < gridDim.x; b++) *y += y[100 + b];
  if (!wrong) y[100 + B] = x[I];
  __threadfence();
  if (wrong) y[100 + B] = x[I];
  atomicExch(y + 1 + B, 1);
}

KERNEL fence_then_barrier(int* x, int* y, bool wrong) {
  __shared__ bool is_last;
  x[I] *= 2;
  if (!wrong || T == 0) __threadfence();
  __syncthreads();
  if (T == 0) is_last = atomicInc((unsigned*)y + 1, N) == gridDim.x - 1;
  __syncthreads();
  if (!is_last) return;
  for (int i = T; i < N; i += blockDim.x) atomicAdd(y, x[i]);
  if (T == 0) y[1] = 0;
}

KERNEL grid_barrier(int* x, int* y, bool wrong) {
  x[I] *= 2;
  if (!wrong) __syncthreads();
  if (T == 0) {
    __threadfence();
    atomicAdd(y + 1, 1);
    while (*(volatile int*)(y + 1) < gridDim.x) {}
  }
  __syncthreads();
  atomicAdd(y, x[N - 1 - I]);
}

KERNEL acquire_and_release(int* x, int* y, bool wrong) {
  int seen = 0;
  if (I == N - 1) {
    y[2] = 42;
    if (wrong) asm volatile("st.relaxed.gpu.s32 [%0], 1;" ::"l"(y + 1) : "memory");
    else asm volatile("st.release.gpu.s32 [%0], 1;" ::"l"(y + 1) : "memory");
  } else if (I == 0) {
    while (!seen) asm volatile("ld.acquire.gpu.s32 %0, [%1];" : "=r"(seen) : "l"(y + 1) : "memory");
    *y = y[2];
  }
}

KERNEL shared_flag(int* x, int* y, bool wrong) {
  __shared__ volatile int is_ready;
  __shared__ int message;
  if (T == 0) is_ready = 0;
  __syncthreads();
  if (T == 37) {
    message = x[I];
    if (!wrong) __threadfence_block();
    is_ready = 1;
  }
  while (!is_ready) {}
  if (T == 0) atomicAdd(y, message);
}

KERNEL ping_pong(int* x, int* y, bool wrong) {
  __shared__ volatile int turn;
  __shared__ int ball;
  if (T == 0) turn = ball = 0;
  __syncthreads();
  if (T % 32) return;
  for (int round = 0; round < 5; round++) {
    while (turn != T / 32) {}
    if (!wrong) ball++;
    __threadfence_block();
    turn = 1 - T / 32;
    if (wrong) ball++;
  }
  if (T == 32) atomicAdd(y, ball);
}

KERNEL named_barrier(int* x, int* y, bool wrong) {
  __shared__ int cells[32];
  if (T >= 32) {
    if (!wrong) cells[T - 32] = x[I];
    asm volatile("bar.arrive 1, 64;" ::: "memory");
    if (wrong) cells[T - 32] = x[I];
  } else {
    asm volatile("bar.sync 1, 64;" ::: "memory");
    atomicAdd(y, cells[T]);
  }
}

KERNEL warp_synchronous(int* x, int* y, bool wrong) {  // Lanes have not run in step since Volta.
  __shared__ int cells[64];
  volatile int* sums = cells;
  cells[T] = x[I];
  __syncthreads();
  if (T >= 32) return;
  for (int by = 32; by; by /= 2) {
    const int sum = sums[T] + sums[T + by];
    if (!wrong) __syncwarp();
    sums[T] = sum;
    if (!wrong) __syncwarp();
  }
  if (T == 0) atomicAdd(y, sums[0]);
}

KERNEL half_warps(int* x, int* y, bool wrong) {
  __shared__ int cells[64];
  cells[T] = x[I];
  __syncwarp(T & 16 ? 0xffff0000 : 0xffff);
  atomicAdd(y, cells[T ^ (wrong ? 16 : 8)]);
}

KERNEL reused_tile(int* x, int* y, bool wrong) {
  __shared__ int tile[64];
  int sum = 0;
  for (int start = 0; start < N; start += 64) {
    tile[T] = x[start + T];
    __syncthreads();
    sum += tile[63 - T];
    if (!wrong) __syncthreads();
  }
  if (B == 0) atomicAdd(y, sum);
}

KERNEL early_total(int* x, int* y, bool wrong) {
  atomicAdd(y, x[I]);
  if (wrong) x[I] = 1000 * x[I] / *y;
  else if (*y < 0) x[I] = 0;
}

KERNEL early_maximum(int* x, int* y, bool wrong) {
  __shared__ int most;
  if (T == 0) most = 0;
  __syncthreads();
  if (x[I] > most) atomicMax(&most, x[I]);
  if (!wrong) __syncthreads();
  if (T == 0) atomicAdd(y, most);
}

KERNEL atomics_for_the_block(int* x, int* y, bool wrong) {
  if (wrong) atomicAdd_block(y, x[I]);
  else atomicAdd_block(y + 1 + B, 1), atomicAdd(y, x[I]);
}

KERNEL mixed_widths(int* x, int* y, bool wrong) {
  if (I == 0) ((int4*)y)[1] = make_int4(1, 2, 3, 4);
  if (I == N - 1) *y = ((char*)y)[wrong ? 28 : 32] + 9;
}

KERNEL one_warp_counts(int* x, int* y, bool wrong) {  // In step, the lanes would all store the same.
  if (I < (wrong ? 32 : 1)) *y += 1;
}

KERNEL read_of_a_flag(int* x, int* y, bool wrong) {
  const int seen = y[1];
  if (I == 70) y[1] = 1;
  if (wrong) x[I] = seen;
}

KERNEL claimed_twice(int* x, int* y, bool wrong) {  // Two threads may both find the flag clear.
  if (wrong ? !y[1] && (y[1] = 1) : !atomicExch(y + 1, 1)) atomicAdd(y, 1);
}

KERNEL next_level(int* x, int* y, bool wrong) {  // A search that computes with what it races on, to no effect.
  const int level = y[I];
  if (level == 0 && I < 64 && y[I + 64] == 0) y[I + 64] = level + 1 + (wrong && I);
}

KERNEL shared_search(int* x, int* y, bool wrong) {
  __shared__ int is_found;
  if (T == 0) is_found = 0;
  __syncthreads();
  if (!is_found && x[I] % 9 == 0) is_found = wrong ? T : 1;
  __syncthreads();
  if (T == 0) atomicAdd(y, is_found);
}

KERNEL same_value_then_read(int* x, int* y, bool wrong) {
  __shared__ int scale;
  if (!wrong || T < 32) scale = 3;
  atomicAdd(y, scale);
}

KERNEL read_by_the_last(int* x, int* y, bool wrong) {  // The last here need not be so on a card.
  atomicAdd(y, x[I]);
  if (I == N - 1 && wrong) y[1] = *y;
}

KERNEL last_ticket(int* x, int* y, bool wrong) {
  if (T == 0 && atomicAdd(y + 1, 1) == (wrong ? 0 : gridDim.x - 1)) y[1] = 0, *y = 7;
}

KERNEL relaxation(int* x, int* y, bool wrong) {
  atomicMin(x + I, x[I / 2] + 1);
  if (wrong) y[I] = x[I / 4];
}

KERNEL plain_unlock(int* x, int* y, bool wrong) {
  if (T) return;
  while (atomicCAS(y + 1, 0, 1)) {}
  *y += x[I];
  if (!wrong) __threadfence();
  y[1] = 0;
}

KERNEL volatile_message(int* x, int* y, bool wrong) {  // Volatile accesses need no fence.
  __shared__ volatile int is_ready;
  __shared__ int message;
  if (T == 0) is_ready = 0;
  __syncthreads();
  if (T == 32) {
    if (wrong) message = 5;
    else *(volatile int*)&message = 5;
    is_ready = 1;
  }
  if (T) return;
  for (;;) {
    const int seen = is_ready;
    if (seen) break;
  }
  atomicAdd(y, *(volatile int*)&message);
}
