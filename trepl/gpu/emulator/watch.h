// Watches every access of a user's kernel: its bounds, its races, and the traffic.
//
// The caller lists the areas that the kernel may touch, and keeps them far apart, so that a stray
// address is nearest to the area that it strayed from.

#include <utility>

namespace emulator {

constexpr Size max_printed_bytes = 1 << 20;  // As on a card.
constexpr Size max_alignment = 16;

static struct {
  Area *areas, *areas_end;
  std::vector<Shadow> shadows;
  Size static_shared, dynamic_shared;
  // A hook runs before its store, so the store is checked later, when its effect can be seen.
  struct {
    Shadow* shadow;
    Access access;
    char before[max_block_shared_bytes];  // The rest of a longer store is not checked for races.
  } pending;
  char printed[max_printed_bytes];
  Size printed_size;
} watch;

static void check_pending_store() {
  if (Shadow* shadow = std::exchange(watch.pending.shadow, nullptr))
    shadow->store(watch.pending.access, watch.pending.before);
}

// The copy of a struct has its load's hook between its store's hook and the store itself.
static bool may_precede_store(const Access& access) {
  const Access& store = watch.pending.access;
  return access.kind == AccessKind::load && access.size == store.size &&
         access.address != store.address &&
         !differ(watch.pending.before, store.address, store.size);
}

__attribute__((noinline)) static void check_races(Shadow& shadow, const Access& access) {
  auto& pending = watch.pending;
  if (access.kind == AccessKind::load) return shadow.load(access);
  if (access.kind != AccessKind::store) return shadow.atomic(access);
  pending.shadow = &shadow, pending.access = access;
  pending.access.size = std::min(access.size, sizeof pending.before);
  memcpy(pending.before, (void*)access.address, pending.access.size);
}

// A static array counts from its first use, since the others may belong to other kernels.
static void claim_shared(const Area& area, const Access& access) {
  if (area.space == Space::shared) watch.static_shared += area.size;
  if (watch.static_shared > max_shared_bytes ||
      watch.static_shared + watch.dynamic_shared > max_block_shared_bytes)
    fault_at("shared", access);
}

static void check_access(Address address, Size size, AccessKind kind, AccessMode mode,
                         Address code) {
  const Access access = {address, size, kind, code};
  if (watch.pending.shadow && !may_precede_store(access)) check_pending_store();
  Area* area = watch.areas;
  while (area < watch.areas_end && !area->holds(address, size)) area++;
  if (area == watch.areas_end) fault_at("outside", access);
  if (kind != AccessKind::load && !area->is_writable) fault_at("read-only", access);
  if (mode == AccessMode::vector && area->space != Space::library &&
      address % std::min(size, max_alignment))
    fault_at("misaligned", access);
  if (area->is_shared() && !area->loads && !area->stores) claim_shared(*area, access);
  Shadow& shadow = watch.shadows[area - watch.areas];
  const bool is_exempt = mode == AccessMode::as_volatile && !area->is_shared();
  if (!is_exempt && (kind != AccessKind::load || shadow.checks_loads()))
    check_races(shadow, access);
  if (kind != AccessKind::store) area->loads++, area->loaded_bytes += size;
  if (kind != AccessKind::load) area->stores++, area->stored_bytes += size;
}

static void fence() {
  check_pending_store();
  fence_time = ++run.time;
}

static void stop(const char* what, Address code, Address value, int column) {
  report->column = column;
  fault_at(what, {value, 0, AccessKind::load, code});
}

static int print(const char* format, __builtin_va_list values) {
  DeferInterrupts deferred;  // The C library may hold a lock.
  Size room = max_printed_bytes - watch.printed_size;
  int length = vsnprintf(watch.printed + watch.printed_size, room, format, values);
  bool fits = length >= 0 && (Size)length < room;
  if (fits) watch.printed_size += length;
  watch.printed[watch.printed_size] = 0;
  report->is_cut_short |= !fits;
  return length;
}

static void poison_shared_areas() {
  for (Area* area = watch.areas; area < watch.areas_end; area++)
    if (area->is_shared()) memset((void*)area->start, poison, area->size);
}

static void begin_watch(Area* areas, Size count, Report* blank_report) {
  watch.areas = areas, watch.areas_end = areas + count;
  watch.static_shared = watch.dynamic_shared = watch.printed_size = 0;
  watch.pending.shadow = nullptr;
  watch.printed[0] = 0;
  report = blank_report;
  report->printed = watch.printed;
  fence();
  if (watch.shadows.size() < count) watch.shadows.resize(count);
  for (Size i = 0; i < count; i++) {
    if (areas[i].space == Space::dynamic_shared) watch.dynamic_shared = areas[i].size;
    watch.shadows[i].begin(areas[i], i);
  }
}

}  // namespace emulator
