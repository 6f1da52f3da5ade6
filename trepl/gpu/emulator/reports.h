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
  char what[256];  // Empty if all went well. One word where Python has the sentence.
  Triple block, thread, other_block, other_thread;
  Address code, other_code, address;
  Size size;
  int line, column;
  bool is_store, other_is_store, in_thread, is_cut_short;
  const char* printed;
};

static Report* report;  // Of the launch that is running.

// One access, by the instruction at `code`.
struct Deed {
  Address address;
  Size size;
  Access access;
  Address code;
};

static void fault_at(const char* what, const Deed& deed) {
  report->address = deed.address, report->size = deed.size, report->code = deed.code;
  report->is_store = deed.access != Access::load;
  fault(what);
}

}  // namespace emulator
