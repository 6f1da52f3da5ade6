// The CUDA language, for test_language.py. Each kernel runs optimised, and built with -G.

#define KERNEL extern "C" __global__ void
#define T ((int)threadIdx.x)

// Calls.

struct Mixed {
  char letter;
  double wide;
  short numbers[3];
};
struct Three {
  char a, b, c;
};

__device__ __noinline__ Mixed changed(Mixed m, Three three, short by) {
  m.numbers[m.letter % 3] += by + three.c;
  m.wide *= 2;
  return m;
}

KERNEL structures(int* out, Mixed given) {
  given.letter = T;
  Mixed m = T % 2 ? changed(given, {1, 2, 3}, -T) : given;
  out[T] = m.numbers[0] + 10 * m.numbers[1] + 100 * m.numbers[2] + 1000 * m.wide;
}

__device__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

__device__ __noinline__ bool is_odd(int n, int* depth);
__device__ __noinline__ bool is_even(int n, int* depth) {
  int own[2] = {*depth + 1, n};
  bool result = n == 0 || is_odd(n - 1, own);
  *depth = own[0];
  return result && own[1] == n;
}
__device__ __noinline__ bool is_odd(int n, int* depth) { return n != 0 && is_even(n - 1, depth); }

KERNEL recursion(int* out, int more) {
  int depth = 0;
  out[T] = fibonacci(T % 12);
  out[32 + T] = is_even(T + more, &depth);
  out[64 + T] = depth;
}

struct Shape {
  __device__ virtual int corners(int) const = 0;
};
struct Triangle : Shape {
  __device__ int corners(int n) const override { return 3 * n; }
};
struct Square : Shape {
  __device__ int corners(int n) const override { return 4 * n; }
};
__device__ int twice(int x) { return 2 * x; }
__device__ int squared(int x) { return x * x; }
__device__ int (*functions[])(int) = {twice, squared, nullptr};

KERNEL pointers(int* out, int choices) {
  Triangle triangle;
  Square square;
  const Shape* shapes[] = {&triangle, &square};
  out[T] = shapes[T % 2]->corners(functions[T % choices](T));
}

// Memory.

__constant__ short primes[5] = {2, 3, 5, 7, -11};
__device__ double halves[2] = {0.5, -1.5};
__device__ const char* word = "PTX";
__device__ double* second = &halves[1];
__device__ int launches;

__device__ __noinline__ int bump(int* anywhere) { return ++*anywhere; }

KERNEL spaces(int* out, int n) {
  __shared__ int fixed[32];
  extern __shared__ int dynamic[];
  int local[4] = {10, 20, 30, 40};
  fixed[T] = 100, dynamic[T] = 200, out[T] = 300;
  int* choices[] = {&local[n], &fixed[T], &dynamic[T], &out[T]};
  int* p = choices[T % 4];
  out[32 + T] = __isLocal(p) + 2 * __isShared(p) + 4 * __isGlobal(p);
  out[T] = bump(p) + primes[T % 5] + word[T % 3] + 2 * *second;
  if (T == 0) launches++;
}

KERNEL overrun(int* out, int which, int n) {
  __shared__ volatile int first[8], next[8];
  extern __shared__ int dynamic[];
  volatile int local[8];
  first[0] = next[0] = local[0] = 0;
  if (which == 0) first[n] = 1;
  if (which == 1) dynamic[n] = 1;
  if (which == 2) *out = primes[n];
  if (which == 3) local[n * 1000] = 1;
  if (which == 4) out[n] = 1;
}

KERNEL heap(int* out, int n) {
  int* own = (int*)malloc(4 * sizeof(int));
  own[n] = T;
  out[T] = own[n] + 100 * (malloc(1 << 30) == nullptr);
  free(own);
}

KERNEL prints(const char* text) {
  if (T) return (void)printf("%d;", T);
  printf("%5d|%-4u|%lld|%#x|%hhd|%c|%8.3f|%e|%s|%.2s|%*d|%%|%q\n", -7, 8u, -(1ll << 40), 255, 200,
         'z', 3.14159f, 1e-9, text, text, 3, 1);
}

KERNEL asserts(int n) { assert(T != n && "chosen"); }

// Divergence.

KERNEL reconverges(unsigned* out, const int* limits) {
  int sum = 0;
  for (int i = 0; i < limits[T]; i++) {
    if ((i + T) % 3 == 0) continue;
    if (i == 9) break;
    for (int j = 0; j < i; j++) sum += j;
  }
  out[T] = __activemask();
  switch (T % 5) {
    case 0: sum += 1; break;
    case 1: sum *= 2;
    case 2: sum -= 3; break;
    case 3: sum = fibonacci(sum % 7);
  }
  out[32 + T] = __activemask();
  out[64 + T] = sum;
}

KERNEL meets_across_branches(int* out) {
  if (T >= 24) return;
  if (T % 2) out[T] = __shfl_xor_sync(~0u, 100 + T, 1);
  else out[T] = -__shfl_xor_sync(~0u, 200 + T, 1);
}

KERNEL votes(unsigned* out) {
  out += 9 * T;
  int same;
  out[0] = __ballot_sync(~0u, T % 3 == 0);
  out[1] = __all_sync(T & 16 ? 0xffff0000 : 0xffff, T % 32 < 20);
  out[2] = __any_sync(~0u, T == 40) + 2 * __uni_sync(~0u, T < 40);
  out[3] = __match_any_sync(~0u, (long long)(T % 4) << 40);
  out[4] = __match_all_sync(~0u, T / 48, &same);
  out[5] = __shfl_up_sync(~0u, T, 3, 8);
  out[6] = __shfl_sync(~0u, 0.5 * T, 5, 16) * 2;
  out[7] = __syncthreads_count(T % 5 == 0);
  out[8] = __syncthreads_and(T < 63) + 2 * __syncthreads_or(T == 63);
}

KERNEL named_barriers(int* out) {
  __shared__ int handed[32];
  if (T >= 64) {
    handed[T - 64] = T;
    asm volatile("bar.arrive 1, 64;" ::: "memory");
  } else if (T < 32) {
    asm volatile("bar.sync 1, 64;" ::: "memory");
    out[T] = handed[31 - T];
  }
}

// Waiting.

KERNEL lock(int* mutex, volatile int* count, int unlocks) {
  while (atomicCAS(mutex, 0, 1) != 0) {}
  *count += 1;
  __threadfence();
  if (unlocks) atomicExch(mutex, 0);
}

// Each thread waits for the one after it, in its own block or the next.
KERNEL chain(volatile int* flags) {
  int own = blockIdx.x * blockDim.x + T;
  while (!flags[own + 1]) {}
  flags[own] = flags[own + 1] + 1;
}

KERNEL endless(int* out) {
  for (unsigned long long n = 0;; n++) *(volatile int*)out = n;
}

// Arithmetic.

KERNEL fuses(float* x) { x[0] = x[0] * x[1] - x[2]; }

KERNEL mathematics(double* out, const double* in) {
  double x = in[T];
  float y = x;
  double values[] = {sin(x), exp(x / 1e4), log(fabs(x)), pow(fabs(x), 0.3), erf(x), cbrt(x),
                     sinf(y), expf(y / 1e4f), logf(fabsf(y)), powf(fabsf(y), 0.3f), erff(y), cbrtf(y)};
  for (int n = 0; n < 12; n++) out[32 * n + T] = values[n];
}
