// The structures that reports.py shares with the runtime.

namespace emulator {

enum class Space : unsigned { global, shared, dynamic_shared, library };

struct Area {
  Address start;
  Size size;
  Space space;
  bool is_writable;
  Size loads, stores, loaded_bytes, stored_bytes;

  bool holds(Address at, Size count) const { return Region{start, size}.holds(at, count); }
  bool is_shared() const { return space == Space::shared || space == Space::dynamic_shared; }
};

struct Report {
  char what[256];  // Empty if all went well. A message, or a key that faults.py expands.
  Dim3 block, thread, other_block, other_thread;
  Address code, other_code, address;
  Size size;
  int line, column;
  bool is_store, other_is_store, in_thread, is_cut_short;
  const char* printed;
};

static Report* report;  // Of the launch that is running.

// One access, by the instruction at `code`.
struct Access {
  Address address;
  Size size;
  AccessKind kind;
  Address code;
};

static void fault_at(const char* what, const Access& access) {
  report->address = access.address, report->size = access.size, report->code = access.code;
  report->is_store = access.kind != AccessKind::load;
  fault(what);
}

}  // namespace emulator
