// The emulator's interface: memory and launches, with the limits of the hardware.
// It is not thread-safe: its caller holds a lock.

#ifdef __APPLE__
#define _XOPEN_SOURCE 700  // For ucontext.h.
#define _DARWIN_C_SOURCE
#endif

#include "machine.h"
#include "fibers.h"
#include "memory.h"
#include "segments.h"
#include "scheduler.h"
#include "signals.h"
#include "reports.h"
#include "races.h"
#include "watch.h"

namespace emulator {

constexpr Size max_argument_bytes = 4096;

// All that the running kernel may touch, apart from its stacks.
static struct {
  struct {
    Region region;
    unsigned number;
  } arguments[max_argument_bytes / sizeof(void*)];
  unsigned argument_count;
  Region shared, image, packed_arguments;
  bool is_complete;  // False where the system does not tell where a kernel's segments are.
} allowed;

static void check_bounds(Address address, Size size, bool is_store) {
  if (allowed.shared.holds(address, size)) return;
  for (unsigned i = 0; i < allowed.argument_count; i++)
    if (allowed.arguments[i].region.holds(address, size)) return;
  if (!is_store && allowed.packed_arguments.holds(address, size)) return;
  if (allowed.image.holds(address, size)) return;

  Size nearest = ~Size(0);
  char where[128] = "outside every argument";
  for (unsigned i = 0; i < allowed.argument_count; i++) {
    auto [region, number] = allowed.arguments[i];
    Address end = region.start + region.size;
    Size distance = address < region.start ? region.start - address : address + size - end;
    if (distance >= nearest) continue;
    nearest = distance;
    snprintf(where, sizeof where, "at byte %td of the %zu in argument %u",
             (__PTRDIFF_TYPE__)(address - region.start), region.size, number);
  }
  if (!allowed.is_complete && nearest > allocation_alignment) return;
  fail("out-of-bounds %s of %zu bytes %s", is_store ? "store" : "load", size, where);
  suspend(State::done);
}

template <class... Values> static const char* refuse(const char* format, Values... values) {
  snprintf(run.message, sizeof run.message, format, values...);
  return run.message;
}

static const char* check_shape(Dim3 grid, Dim3 block) {
  if (!grid.x || !grid.y || !grid.z || grid.x >> 31 || grid.y > 65535 || grid.z > 65535)
    return refuse("a grid has from 1 to (2147483647, 65535, 65535) blocks: got (%u, %u, %u)",
                  grid.x, grid.y, grid.z);
  double threads = 1.0 * block.x * block.y * block.z;
  if (threads == 0 || threads > max_block_threads || block.z > 64)
    return refuse("a block has from 1 to 1024 threads, and at most 64 along z: got (%u, %u, %u)",
                  block.x, block.y, block.z);
  return nullptr;
}

static const char* bind_arguments(int device, const Kernel& kernel, const char* packed, Size size) {
  alignas(16) static char copy[max_argument_bytes];
  if (size > sizeof copy) return refuse("the arguments take %zu bytes, more than 4096", size);
  run.arguments = (char*)memcpy(copy, packed, size);
  allowed.packed_arguments = {(Address)copy, size};
  allowed.argument_count = 0;

  Size end = 0;
  for (unsigned i = 0; i < kernel.parameter_count; i++) {
    const Parameter& parameter = kernel.parameters[i];
    Size start = aligned(end, parameter.alignment);
    end = start + parameter.size;
    if (!parameter.is_pointer || end > size) continue;
    Address address;
    memcpy(&address, packed + start, sizeof address);
    if (!address) continue;
    Region region = region_at(device, address);
    if (!region.start) return refuse("argument %u does not point to this device's memory", i + 1);
    allowed.arguments[allowed.argument_count++] = {region, i + 1};
  }
  return end == size ? nullptr : refuse("the arguments take %zu bytes: got %zu", end, size);
}

static const char* bind_segments(const Kernel& kernel) {
  const Segments& segments = segments_of(kernel);
  allowed.is_complete = segments.known;
  allowed.image = segments.image;
  allowed.shared = {(Address)kernel.shared_anchor() - segments.anchor_offset, segments.shared_size};
  const Size anchor_room = 64;  // With the padding that may follow it.
  if (segments.shared_size <= max_shared_bytes + anchor_room) return nullptr;
  return refuse("a block has at most %zu bytes of static shared memory", max_shared_bytes);
}

static void poison_shared_segment() {
  memset((void*)allowed.shared.start, poison, allowed.shared.size);
}

static const char* check_stacks() {
  return run.stacks || (run.stacks = map_stacks()) ? nullptr : "there is no memory for the stacks";
}

static const char* run_grid(const Kernel& kernel, Dim3 grid, Dim3 block, bool reverse,
                            void (*before_block)(), void (*before_yield)()) {
  Machine& machine = *kernel.machine;
  machine = {{}, {}, block, grid, 0, (Address)run.stacks, max_block_threads * stack_size,
             barrier, exchange, check_bounds, fault, check_access, fence, stop, print};
  run.kernel = &kernel;
  run.grid = grid;
  run.reverse = reverse;
  run.before_yield = before_yield;
  run.failed = false;
  run.failed_line = 0;
  run.thread_count = 0;
  for (unsigned z = 0; z < block.z; z++)
    for (unsigned y = 0; y < block.y; y++)
      for (unsigned x = 0; x < block.x; x++) run.threads[run.thread_count++].index = {x, y, z};

  const Word blocks = (Word)grid.x * grid.y * grid.z;
  for (Word nth = 0; nth < blocks; nth++) {
    run.block = in_order(nth, blocks);
    machine.block = block_at(run.block);
    before_block();
    run_block();
    if (run.failed) return run.message;
  }
  return nullptr;
}

extern "C" {

// Zero if there is no room.
Address emulator_allocate(int device, Size size) { return allocate(device, size); }

void emulator_free(Address start) {
  allocations.erase(start);
  free((void*)start);
}

void emulator_set_in_use(Address start, Size size) { allocations.at(start).in_use = size; }

bool emulator_holds(int device, Address address, Size size) {
  Region region = region_at(device, address);
  return region.start && region.holds(address, size);
}

// Null, or what went wrong. The shape is the grid's x, y and z, then the block's.
const char* emulator_launch(int device, const Kernel* kernel, const Dim3 shape[2],
                            const char* arguments, Size size, bool reverse) {
  if (const char* error = check_shape(shape[0], shape[1])) return error;
  if (const char* error = bind_arguments(device, *kernel, arguments, size)) return error;
  if (const char* error = bind_segments(*kernel)) return error;
  if (const char* error = check_stacks()) return error;
  return run_grid(*kernel, shape[0], shape[1], reverse, poison_shared_segment, nullptr);
}

// Runs a user's kernel, which may touch just these areas, and fills in a report that was all zeros.
void emulator_watch(const Kernel* kernel, const Dim3 shape[2], const char* arguments,
                    bool reverse, Area* areas, Size area_count, Report* report) {
  if (const char* error = check_stacks()) return (void)strcpy(report->what, error);
  begin_watch(areas, area_count, report);
  run.arguments = arguments;
  run.kernel = nullptr;
  int signal = guarded([&] {
    run_grid(*kernel, shape[0], shape[1], reverse, poison_shared_areas, check_pending_store);
  });
  if (signal) {
    bool in_stacks = guard.address - (Address)run.stacks < max_block_threads * stack_size;
    report->code = 0;
    strcpy(report->what, signal == SIGINT   ? "interrupted"
                         : signal == SIGFPE ? "overflow in an integer division"
                         : in_stacks        ? "stack"
                                            : "illegal address or instruction");
  } else if (run.failed) {
    strcpy(report->what, run.what);
    report->line = run.failed_line;
  }
  report->in_thread = run.kernel;
  report->block = kernel->machine->block, report->thread = kernel->machine->thread;
}

}  // extern "C"

}  // namespace emulator
