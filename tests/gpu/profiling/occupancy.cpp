// NVIDIA's own calculator, for ctypes.
#include <cuda_occupancy.h>

// The blocks that fit, and the bits of cudaOccLimitingFactor above them.
extern "C" int occupancy(int major, int minor, int max_warps, int shared_kib, int threads,
                         int registers, int shared_bytes) {
  cudaOccDeviceProp device;
  device.computeMajor = major;
  device.computeMinor = minor;
  device.maxThreadsPerBlock = 1024;
  device.maxThreadsPerMultiprocessor = 32 * max_warps;
  device.regsPerBlock = device.regsPerMultiprocessor = 65536;
  device.warpSize = 32;
  device.numSms = 1;
  device.sharedMemPerBlock = 48 * 1024;
  device.sharedMemPerMultiprocessor = shared_kib * 1024;
  device.reservedSharedMemPerBlock = major >= 8 ? 1024 : 0;
  device.sharedMemPerBlockOptin = shared_kib * 1024 - device.reservedSharedMemPerBlock;

  cudaOccFuncAttributes kernel;
  kernel.maxThreadsPerBlock = 1024;
  kernel.numRegs = registers;
  kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  kernel.maxDynamicSharedSizeBytes = shared_bytes;

  cudaOccDeviceState state;
  cudaOccResult result;
  if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &kernel, &state, threads, shared_bytes))
    return -1;
  return result.activeBlocksPerMultiprocessor | result.limitingFactors << 8;
}
