// One program for many tests, since nvcc is slow. Its first argument chooses what it does.

#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <unistd.h>

#define IS(name) !strcmp(argv[1], name)
#define SHOW(call) puts(cudaGetErrorName(call))

__constant__ int weights[2];
__device__ int total;
__managed__ int launches = 10;

struct Pair { char first; double second; };

template <typename T> __global__ void scale(T* x, Pair by, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] *= by.first * by.second;
}

__global__ void weigh(const int* x) {
  atomicAdd(&total, x[threadIdx.x] * weights[threadIdx.x % 2]);
  if (threadIdx.x == 0) launches++;
}

__global__ void count(int* x) { x[threadIdx.x] = threadIdx.x; }
__global__ void add(int* x) { *x += threadIdx.x; }
__global__ void hello() { printf("héllo from %d\n", threadIdx.x); }
__global__ void insist(int n) { assert(n > 0); }
__global__ void endless(volatile int* x) { for (;;) ++*x; }

__global__ void reverse(int* x) {
  extern __shared__ int tile[];
  tile[threadIdx.x] = x[threadIdx.x];
  __syncthreads();
  x[threadIdx.x] = tile[blockDim.x - 1 - threadIdx.x];
}

// Python's process has a function of this name too.
extern "C" int step() { return 42; }

void show(const char* name, const int* x) { printf("%s %d %d %d %d\n", name, x[0], x[1], x[2], x[3]); }

void use_the_runtime(int* device) {
  int host[4] = {1, 2, 3, 4}, sum, *managed, *pinned, *rows;
  cudaMemcpy(device, host, sizeof host, cudaMemcpyHostToDevice);
  scale<<<2, 3>>>(device, {2, 1.5}, 4);
  cudaMemcpy(host, device, sizeof host, cudaMemcpyDefault);
  show("scaled", host);

  cudaMemcpyToSymbol(weights, host, sizeof weights);
  weigh<<<1, 4>>>(device);
  cudaMemcpyFromSymbol(&sum, total, sizeof sum);
  printf("symbols %d %d\n", sum, launches);

  cudaMallocManaged(&managed, sizeof host);
  count<<<1, 4>>>(managed);
  cudaDeviceSynchronize();
  show("managed", managed);

  cudaStream_t stream;
  cudaEvent_t start, end;
  float milliseconds = -1;
  cudaStreamCreate(&stream), cudaEventCreate(&start), cudaEventCreate(&end);
  cudaMallocHost(&pinned, sizeof host);
  cudaEventRecord(start, stream);
  cudaFuncSetAttribute(reverse, cudaFuncAttributeMaxDynamicSharedMemorySize, 60000);
  reverse<<<1, 4, 60000, stream>>>(device);
  cudaMemcpyAsync(pinned, device, sizeof host, cudaMemcpyDeviceToHost, stream);
  cudaLaunchHostFunc(stream, [](void* x) { show("pinned", (int*)x); }, pinned);
  cudaEventRecord(end, stream), cudaEventSynchronize(end);
  cudaEventElapsedTime(&milliseconds, start, end);
  printf("timed %d\n", milliseconds > 0);

  cudaGraph_t graph;
  cudaGraphExec_t runnable;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  scale<<<1, 4, 0, stream>>>(managed, {1, 2}, 4);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&runnable, graph, 0);
  for (int i = 0; i < 3; i++) cudaGraphLaunch(runnable, stream);
  cudaStreamSynchronize(stream);
  show("graph", managed);

  size_t pitch;
  cudaMallocPitch(&rows, &pitch, 8, 2);
  cudaMemcpy2D(rows, pitch, host, 8, 8, 2, cudaMemcpyHostToDevice);
  cudaMemset2D(rows + 1, pitch, 0, 4, 2);
  cudaMemcpy2D(host, 8, rows, pitch, 8, 2, cudaMemcpyDeviceToHost);
  show("pitched", host);

  cudaDeviceProp properties;
  cudaGetDeviceProperties(&properties, 0);
  printf("device %d %d %d\n", properties.warpSize, properties.maxThreadsDim[2], step());

  hello<<<1, 1>>>();
  puts("launched");
  cudaDeviceSynchronize();
  SHOW(cudaGetLastError());
}

int main(int argc, char** argv) {
  int *device, host[8] = {};
  cudaMalloc(&device, 16);
  if (IS("runtime")) use_the_runtime(device);
  if (IS("echo")) {
    char line[80];
    printf("%s|%s|%s", argv[2], argv[3], fgets(line, sizeof line, stdin));
    fputs("to stderr\n", stderr);
    exit(argc);
  }
  if (IS("misuse")) {
    SHOW(cudaMemcpy(host, device, 32, cudaMemcpyDeviceToHost));
    SHOW(cudaMemcpy(host, device, 16, cudaMemcpyHostToDevice));
    SHOW(cudaFree(host));
    SHOW(cudaMalloc(&device, -1));
    SHOW(cudaGetLastError());
    count<<<1, 2000>>>(device);
    SHOW(cudaGetLastError());
    SHOW(cudaGetLastError());
    void (*volatile unconfigured)(int*) = count;
    unconfigured(device);
    SHOW(cudaGetLastError());
    insist<<<1, 1>>>(0);
    SHOW(cudaDeviceSynchronize());
  }
  if (IS("refused")) reverse<<<1, 4, 60000>>>(device);
  if (IS("overrun")) count<<<1, 5>>>(device);
  if (IS("freed")) cudaFree(device), count<<<1, 4>>>(device);
  if (IS("host")) count<<<1, 4>>>(host);
  if (IS("race")) cudaMemset(device, 0, 4), add<<<1, 64>>>(device);
  if (IS("unset")) scale<<<1, 4>>>(device, {1, 2}, 4);
  if (IS("early")) {
    cudaMallocManaged(&device, 16);
    count<<<1, 4>>>(device);
    return device[3];
  }
  if (IS("lacking")) cudaIpcCloseMemHandle(device);
  if (IS("dereference")) return puts("before"), device[2];
  if (IS("null")) *(volatile int*)0 = 1;
  if (IS("endless")) cudaMemset(device, 0, 4), write(1, "go\n", 3), endless<<<1, 1>>>(device);
  puts("end");
}
