// Tables of the regions of global memory.

#include <stdlib.h>
#include <sys/mman.h>

#include "interpreter.h"

// How many of a sorted table's regions start at or before an address.
static u64 rank(const Regions *regions, u64 address) {
  u64 low = 0, high = regions->count;
  while (low < high) {
    u64 middle = (low + high) / 2;
    if (regions->items[middle].start <= address) low = middle + 1;
    else high = middle;
  }
  return low;
}

// The last of a sorted table's regions that starts at or before an address.
EXPORT Region *regions_before(const Regions *regions, u64 address) {
  u64 count = rank(regions, address);
  return count ? &regions->items[count - 1] : NULL;
}

Region *find_region(const Regions *regions, u64 address) {
  if (regions->is_sorted) {
    Region *region = regions_before(regions, address);
    return region && address - region->start < region->size ? region : NULL;
  }
  for (u64 i = 0; i < regions->count; i++)
    if (address - regions->items[i].start < regions->items[i].size) return &regions->items[i];
  return NULL;
}

// False if there is no memory. The table's items must be null or come from here.
bool regions_add(Regions *regions, const Region *region) {
  if (regions->count == regions->capacity) {
    u64 capacity = 2 * regions->capacity + 8;
    Region *items = realloc(regions->items, capacity * sizeof(Region));
    if (!items) return false;
    regions->items = items, regions->capacity = capacity;
  }
  u64 at = regions->is_sorted ? rank(regions, region->start) : regions->count;
  memmove(regions->items + at + 1, regions->items + at, (regions->count++ - at) * sizeof(Region));
  regions->items[at] = *region;
  return true;
}

void regions_remove(Regions *regions, u64 start) {
  Region *region = regions_before(regions, start);
  if (!region || region->start != start) return;
  memmove(region, region + 1, (regions->items + --regions->count - region) * sizeof(Region));
}

EXPORT bool regions_hold(const Regions *regions, u64 address, u64 bytes) {
  const Region *region = regions_before(regions, address);
  return region && bytes <= region->size && address - region->start <= region->size - bytes;
}

// Cuts an allocation to the part that is in use, and makes that part unset.
EXPORT void regions_reuse(Regions *regions, u64 start, u64 size, u32 fill) {
  Region *region = regions_before(regions, start);
  if (!region || region->start != start) return;
  region->size = size;
  fill_words(region->data, size, fill);
}

// Allocations.

enum { ALIGNMENT = 256, HUGE_BYTES = 4 << 20, PAGE = 4096 };

// Zero if there is no room. The gap behind it keeps an overrun from landing in the next one.
EXPORT u64 regions_allocate(Regions *regions, u64 size, u32 fill) {
  void *data;
  if (posix_memalign(&data, ALIGNMENT, size + ALIGNMENT)) return 0;
  const Region region = {(u64)data, size, data, .space = GLOBAL, .is_writable = true,
                         .is_watched = true};
  if (!regions_add(regions, &region)) return free(data), 0;
#ifdef MADV_HUGEPAGE
  if (size >= HUGE_BYTES) madvise((void *)((region.start / PAGE + 1) * PAGE), size - PAGE, MADV_HUGEPAGE);
#endif
  fill_words(data, size, fill);
  return region.start;
}

EXPORT void regions_free(Regions *regions, u64 start) {
  regions_remove(regions, start);
  free((void *)start);
}
