// Where a compiled kernel keeps its constants and its shared memory.

#ifdef __linux__
#include <link.h>
#endif

namespace emulator {

struct Segments {
  bool known = false;
  Region image;
  Size shared_size = 0, anchor_offset = 0;
};

#ifdef __linux__

static Segments find_segments(const Kernel& kernel) {
  struct Search {
    Address inside, anchor;
    Segments found;
  } search = {(Address)kernel.machine, (Address)kernel.shared_anchor(), {}};

  auto visit = [](dl_phdr_info* library, size_t, void* data) -> int {
    Search& search = *(Search*)data;
    Segments segments = {true, {library->dlpi_addr, 0}, 0, 0};
    bool is_the_kernel = false;
    for (int i = 0; i < library->dlpi_phnum; i++) {
      auto& header = library->dlpi_phdr[i];
      if (header.p_type == PT_TLS) segments.shared_size = header.p_memsz;
      if (header.p_type != PT_LOAD) continue;
      segments.image.size = header.p_vaddr + header.p_memsz;
      Region loaded = {library->dlpi_addr + header.p_vaddr, header.p_memsz};
      is_the_kernel |= loaded.holds(search.inside, 1);
    }
    segments.anchor_offset = search.anchor - (Address)library->dlpi_tls_data;
    if (is_the_kernel) search.found = segments;
    return is_the_kernel;
  };
  dl_iterate_phdr(visit, &search);
  return search.found;
}

#else

static Segments find_segments(const Kernel&) { return {}; }

#endif

static const Segments& segments_of(const Kernel& kernel) {
  static std::map<const Kernel*, Segments> cache;
  auto [entry, is_new] = cache.try_emplace(&kernel);
  if (is_new) entry->second = find_segments(kernel);
  return entry->second;
}

}  // namespace emulator
