// A strict stand-in for NVIDIA's driver, on the emulator's runtime, which is pasted in above.
//
// As on a card, contexts are current per thread, work is queued and runs later, and a kernel's
// fault shows in a later call and spoils the context. Whatever is not defined here aborts.

#include <cuda.h>

#include <functional>
#include <mutex>
#include <string>
#include <vector>

using namespace emulator;

constexpr size_t capacity = size_t(1) << 30;
constexpr int max_devices = 2;

struct CUctx_st {
  int device;
  size_t taken;
  CUresult spoilt;
  std::vector<std::function<CUresult()>> queue;
  double queued, finished;  // Counts of work, which are the device's clock.
};
struct CUstream_st { CUcontext context; };
struct CUevent_st { CUcontext context; double time; };
// A user's program runs in Python, which gives false for a fault, and null for an unknown name.
typedef bool RunProgram(int device, const char* name, const Dim3 shape[2], unsigned shared,
                        const char* arguments, size_t size);
typedef void* FindVariable(const char* name, size_t* size);
struct Expected {
  std::string cubin, name;
  const Kernel* kernel;
  RunProgram* run;
  FindVariable* find;
};
struct CUmod_st { CUcontext context; Expected content; };
struct CUfunc_st {
  CUcontext context;
  const Kernel* kernel;
  RunProgram* run;
  std::string name;
  unsigned shared_limit = 0;  // The least default: static arrays may take all of the 48 KiB.
};

struct Driver {
  std::recursive_mutex lock;
  bool started, stalled;
  int devices = max_devices, version = CUDA_VERSION, architecture = 90;
  CUctx_st contexts[max_devices];
  std::vector<Expected> expected;
  std::string printed;
  std::map<std::string, int> calls;
  std::map<std::string, CUresult> failures;
};
static Driver& driver = *new Driver();

static thread_local CUcontext stack[16];
static thread_local int depth;

#define REQUIRE(condition, error) if (!(condition)) return CUDA_ERROR_##error
#define TRY(call) if (CUresult result = call) return result
#define ENTER std::lock_guard<std::recursive_mutex> held(driver.lock); TRY(begin(__func__))
#define ENTER_STARTED ENTER; REQUIRE(driver.started, NOT_INITIALIZED)
#define ENTER_CONTEXT                   \
  ENTER_STARTED;                        \
  REQUIRE(depth, INVALID_CONTEXT);      \
  CUcontext context = stack[depth - 1]; \
  TRY(context->spoilt)
#define OURS(handle) REQUIRE(handle && handle->context == context, INVALID_HANDLE)
#define ON_DEVICE(address, size) \
  REQUIRE(emulator_holds(context->device, address, size), INVALID_VALUE)

static CUresult begin(const char* function) {
  driver.calls[function]++;
  auto failure = driver.failures.extract(function);
  return failure ? failure.mapped() : CUDA_SUCCESS;
}

static CUresult enqueue(CUcontext context, std::function<CUresult()> work) {
  context->queue.push_back(work);
  context->queued++;
  return CUDA_SUCCESS;
}

static CUresult drain(CUcontext context) {
  for (auto& work : context->queue)
    if (!context->spoilt) context->spoilt = work();
  context->queue.clear();
  context->finished = context->queued;
  return context->spoilt;
}

// The first time of asking, the answer is "not yet".
static CUresult poll(CUcontext context, double time) {
  if (context->finished >= time) return CUDA_SUCCESS;
  if (!driver.stalled) drain(context);
  return CUDA_ERROR_NOT_READY;
}

extern "C" {

// The controls.
void double_configure(int devices, int version, int architecture) {
  driver.devices = devices, driver.version = version, driver.architecture = architecture;
}
void double_stall(bool stalled) { driver.stalled = stalled; }
void double_fail_next(const char* function, CUresult error) { driver.failures[function] = error; }
int double_calls(const char* function) { return driver.calls[function]; }
int double_context_depth() { return depth; }
void double_expect(const char* cubin, size_t size, const char* name, const Kernel* kernel) {
  std::lock_guard<std::recursive_mutex> held(driver.lock);
  driver.expected.push_back({{cubin, size}, name, kernel});
}

void double_expect_program(const char* cubin, size_t size, RunProgram* run, FindVariable* find) {
  driver.expected.insert(driver.expected.begin(), {{cubin, size}, "", nullptr, run, find});
}
void double_print(const char* text) { driver.printed += text; }
// The bytes from an address to the end of its allocation.
size_t double_extent(int device, Address address) {
  Region region = region_at(device, address);
  return region.start ? region.start + region.size - address : 0;
}

// For the double of cuBLAS: brings a stream up to date, and checks a range of its device's memory.
CUresult double_access(CUstream stream, const void* address, size_t size) {
  ENTER_CONTEXT;
  OURS(stream);
  if (size) ON_DEVICE((Address)address, size);
  return drain(context);
}

CUresult cuGetErrorString(CUresult error, const char** text) {
  *text = error == CUDA_ERROR_OUT_OF_MEMORY     ? "out of memory"
          : error == CUDA_ERROR_INVALID_VALUE   ? "invalid argument"
          : error == CUDA_ERROR_NO_DEVICE       ? "no CUDA-capable device is detected"
          : error == CUDA_ERROR_ILLEGAL_ADDRESS ? "an illegal memory access was encountered"
                                                : "some other error";
  return CUDA_SUCCESS;
}

CUresult cuInit(unsigned flags) {
  ENTER;
  REQUIRE(flags == 0, INVALID_VALUE);
  REQUIRE(driver.devices, NO_DEVICE);
  driver.started = true;
  return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int* version) {
  ENTER;
  *version = driver.version;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
  ENTER_STARTED;
  *count = driver.devices;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  ENTER_STARTED;
  REQUIRE(ordinal >= 0 && ordinal < driver.devices, INVALID_DEVICE);
  *device = ordinal;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
  ENTER_STARTED;
  snprintf(name, size, "Double %d", device);
  return CUDA_SUCCESS;
}

CUresult cuDeviceComputeCapability(int* major, int* minor, CUdevice) {
  ENTER_STARTED;
  *major = driver.architecture / 10, *minor = driver.architecture % 10;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice) {
  ENTER_STARTED;
  REQUIRE(attribute == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, NOT_SUPPORTED);
  *value = 132;
  return CUDA_SUCCESS;
}

CUresult cuPointerGetAttribute(void* value, CUpointer_attribute attribute, CUdeviceptr address) {
  ENTER_STARTED;
  REQUIRE(attribute == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, NOT_SUPPORTED);
  for (int device = 0; device < driver.devices; device++)
    if (region_at(device, address).start) return *(int*)value = device, CUDA_SUCCESS;
  return CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDeviceTotalMem(size_t* bytes, CUdevice) {
  ENTER_STARTED;
  *bytes = capacity;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  ENTER_STARTED;
  *context = &driver.contexts[device];
  (*context)->device = device;
  return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context) {
  ENTER_STARTED;
  REQUIRE(context && depth < 16, INVALID_CONTEXT);
  stack[depth++] = context;
  return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  ENTER_STARTED;
  REQUIRE(depth, INVALID_CONTEXT);
  *context = stack[--depth];
  return CUDA_SUCCESS;
}

// What kernels have printed comes out here, through C's stdout.
CUresult cuCtxSynchronize() {
  ENTER_CONTEXT;
  TRY(drain(context));
  fputs(driver.printed.c_str(), stdout);
  driver.printed.clear();
  return CUDA_SUCCESS;
}

CUresult cuMemGetInfo(size_t* free, size_t* total) {
  ENTER_CONTEXT;
  *free = capacity - context->taken, *total = capacity;
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t size) {
  ENTER_CONTEXT;
  REQUIRE(size, INVALID_VALUE);
  REQUIRE(size <= capacity - context->taken, OUT_OF_MEMORY);
  *address = emulator_allocate(context->device, size);
  context->taken += size;
  return CUDA_SUCCESS;
}

// It does not wait for the queue, which the real one does not promise either.
CUresult cuMemFree(CUdeviceptr address) {
  ENTER_CONTEXT;
  Region region = region_at(context->device, address);
  REQUIRE(address && region.start == address, INVALID_VALUE);
  context->taken -= region.size;
  emulator_free(address);
  return CUDA_SUCCESS;
}

// It reads the host's memory late, as the real one does where that is pinned.
CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t size, CUstream stream) {
  ENTER_CONTEXT;
  OURS(stream);
  ON_DEVICE(to, size);
  return enqueue(context, [=] { return memcpy((void*)to, from, size), CUDA_SUCCESS; });
}

CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, size_t size) {
  ENTER_CONTEXT;
  ON_DEVICE(from, size);
  TRY(drain(context));
  memcpy(to, (void*)from, size);
  return CUDA_SUCCESS;
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t size, CUstream stream) {
  ENTER_CONTEXT;
  OURS(stream);
  ON_DEVICE(to, size);
  return enqueue(context, [=] { return memset((void*)to, value, size), CUDA_SUCCESS; });
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  ENTER_CONTEXT;
  REQUIRE(flags == CU_STREAM_DEFAULT, NOT_SUPPORTED);  // Any other would not wait for copies.
  *stream = new CUstream_st{context};
  return CUDA_SUCCESS;
}

CUresult cuStreamQuery(CUstream stream) {
  ENTER_CONTEXT;
  OURS(stream);
  return poll(context, context->queued);
}

CUresult cuEventCreate(CUevent* event, unsigned) {
  ENTER_CONTEXT;
  *event = new CUevent_st{context, -1};
  return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  ENTER_CONTEXT;
  OURS(event);
  OURS(stream);
  event->time = context->queued;
  return CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent event) {
  ENTER_CONTEXT;
  OURS(event);
  return poll(context, event->time);
}

CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  ENTER_CONTEXT;
  OURS(start);
  OURS(end);
  REQUIRE(start->time <= context->finished && end->time <= context->finished, NOT_READY);
  *milliseconds = end->time - start->time;
  return CUDA_SUCCESS;
}

// The image must be a cubin for this device. What runs is the emulator's build of its source.
CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned count,
                            CUjit_option* options, void** values) {
  for (unsigned i = 0; i < count; i++)
    if (options[i] == CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES ||
        options[i] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES)
      values[i] = 0;
  ENTER_CONTEXT;
  const Elf64_Ehdr& header = *(const Elf64_Ehdr*)image;
  REQUIRE(!memcmp(header.e_ident, ELFMAG, SELFMAG) && header.e_machine == EM_CUDA, INVALID_IMAGE);
  int architecture = header.e_flags >> (header.e_ident[EI_ABIVERSION] >= 8 ? 8 : 0) & 0xff;
  REQUIRE(architecture == driver.architecture, NO_BINARY_FOR_GPU);
  for (const Expected& each : driver.expected)
    if (std::equal(each.cubin.begin(), each.cubin.begin() + sizeof header, (const char*)image) &&
        !memcmp(each.cubin.data(), image, each.cubin.size())) {
      *module = new CUmod_st{context, each};
      return CUDA_SUCCESS;
    }
  return CUDA_ERROR_INVALID_IMAGE;
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  ENTER_CONTEXT;
  OURS(module);
  const Expected& content = module->content;
  bool in_cubin = content.cubin.find(std::string(".text.") + name + '\0') != std::string::npos;
  REQUIRE(in_cubin && (content.run || content.name == name), NOT_FOUND);
  *function = new CUfunc_st{context, content.kernel, content.run, name};
  return CUDA_SUCCESS;
}

CUresult cuModuleGetGlobal(CUdeviceptr* address, size_t* size, CUmodule module, const char* name) {
  ENTER_CONTEXT;
  OURS(module);
  *address = (Address)module->content.find(name, size);
  REQUIRE(*address, NOT_FOUND);
  allocations[*address] = {context->device, *size, *size};
  return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  ENTER_CONTEXT;
  OURS(function);
  REQUIRE(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, NOT_SUPPORTED);
  REQUIRE(value <= max_block_shared_bytes, INVALID_VALUE);
  function->shared_limit = value;
  return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                        CUstream stream, void** parameters, void** extra) {
  ENTER_CONTEXT;
  OURS(function);
  OURS(stream);
  REQUIRE(shared <= function->shared_limit, INVALID_VALUE);
  REQUIRE(!parameters && extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER &&
              extra[2] == CU_LAUNCH_PARAM_BUFFER_SIZE && extra[4] == CU_LAUNCH_PARAM_END,
          INVALID_VALUE);
  Dim3 shape[2] = {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}};
  REQUIRE(!check_shape(shape[0], shape[1]), INVALID_VALUE);
  std::string arguments((const char*)extra[1], *(size_t*)extra[3]);
  return enqueue(context, [=] {
    if (function->run)
      return function->run(context->device, function->name.c_str(), shape, shared,
                           arguments.data(), arguments.size())
                 ? CUDA_SUCCESS
                 : CUDA_ERROR_ILLEGAL_ADDRESS;
    const char* fault = emulator_launch(context->device, function->kernel, shape, arguments.data(),
                                        arguments.size(), false);
    return fault ? CUDA_ERROR_ILLEGAL_ADDRESS : CUDA_SUCCESS;
  });
}

}  // extern "C"
