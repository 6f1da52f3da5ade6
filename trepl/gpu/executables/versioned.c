// The part of the runtime that changes with CUDA's version, and so needs the program's own headers.

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <string.h>

cudaError_t cudaRuntimeGetVersion(int *version) { return *version = CUDART_VERSION, cudaSuccess; }
cudaError_t cudaDriverGetVersion(int *version) { return cudaRuntimeGetVersion(version); }

#define COPY(field, attribute) \
  cudaDeviceGetAttribute(&value, cudaDevAttr##attribute, device), out->field = value

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *out, int device) {
  int value;
  cudaError_t status = cudaDeviceGetAttribute(&value, cudaDevAttrWarpSize, device);
  if (status) return status;
  memset(out, 0, sizeof *out);
  cuInit(0);
  cuDeviceGetName(out->name, sizeof out->name, device);
  cuDeviceTotalMem(&out->totalGlobalMem, device);
  COPY(major, ComputeCapabilityMajor);
  COPY(minor, ComputeCapabilityMinor);
  COPY(multiProcessorCount, MultiProcessorCount);
  COPY(warpSize, WarpSize);
  COPY(maxThreadsPerBlock, MaxThreadsPerBlock);
  COPY(maxThreadsDim[0], MaxBlockDimX);
  COPY(maxThreadsDim[1], MaxBlockDimY);
  COPY(maxThreadsDim[2], MaxBlockDimZ);
  COPY(maxGridSize[0], MaxGridDimX);
  COPY(maxGridSize[1], MaxGridDimY);
  COPY(maxGridSize[2], MaxGridDimZ);
  COPY(maxThreadsPerMultiProcessor, MaxThreadsPerMultiProcessor);
  COPY(maxBlocksPerMultiProcessor, MaxBlocksPerMultiprocessor);
  COPY(regsPerBlock, MaxRegistersPerBlock);
  COPY(regsPerMultiprocessor, MaxRegistersPerMultiprocessor);
  COPY(sharedMemPerBlock, MaxSharedMemoryPerBlock);
  COPY(sharedMemPerBlockOptin, MaxSharedMemoryPerBlockOptin);
  COPY(sharedMemPerMultiprocessor, MaxSharedMemoryPerMultiprocessor);
  COPY(reservedSharedMemPerBlock, ReservedSharedMemoryPerBlock);
  COPY(totalConstMem, TotalConstantMemory);
  COPY(memPitch, MaxPitch);
  COPY(textureAlignment, TextureAlignment);
  COPY(memoryBusWidth, GlobalMemoryBusWidth);
  COPY(l2CacheSize, L2CacheSize);
  COPY(pciDeviceID, PciDeviceId);
  COPY(asyncEngineCount, AsyncEngineCount);
  COPY(concurrentKernels, ConcurrentKernels);
  COPY(canMapHostMemory, CanMapHostMemory);
  COPY(hostRegisterSupported, HostRegisterSupported);
  COPY(unifiedAddressing, UnifiedAddressing);
  COPY(managedMemory, ManagedMemory);
  COPY(concurrentManagedAccess, ConcurrentManagedAccess);
  COPY(memoryPoolsSupported, MemoryPoolsSupported);
  COPY(cooperativeLaunch, CooperativeLaunch);
#if CUDART_VERSION < 13000
  COPY(clockRate, ClockRate);
  COPY(memoryClockRate, MemoryClockRate);
  COPY(deviceOverlap, GpuOverlap);
#endif
  return cudaSuccess;
}
