// Device memory, which is host memory that the emulator keeps a list of.

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include <map>

namespace emulator {

constexpr int poison = 0xff;  // NaN as any float, and -1 as an index.
constexpr Size allocation_alignment = 256;

struct Region {
  Address start = 0;
  Size size = 0;

  bool holds(Address address, Size count) const {
    return address - start <= size && count <= size - (address - start);
  }
};

struct Allocation {
  int device;
  Size capacity;
  Size in_use;  // The part that kernels and copies may touch.
};

static std::map<Address, Allocation> allocations;

static Address allocate(int device, Size size) {
  // The gap behind keeps an overrun from landing in the next allocation.
  void* start;
  if (posix_memalign(&start, allocation_alignment, size + allocation_alignment)) return 0;
#ifdef MADV_HUGEPAGE
  if (size >= 4 << 20) madvise((void*)aligned((Address)start, 4096), size - 4096, MADV_HUGEPAGE);
#endif
  memset(start, poison, size);
  allocations[(Address)start] = {device, size, size};
  return (Address)start;
}

// The part in use of the device's allocation that an address points into. It starts at 0 if none.
static Region region_at(int device, Address address) {
  auto after = allocations.upper_bound(address);
  if (after == allocations.begin()) return {};
  auto& [start, allocation] = *--after;
  if (allocation.device != device || address - start > allocation.capacity) return {};
  return {start, allocation.in_use};
}

}  // namespace emulator
