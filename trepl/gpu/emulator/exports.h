// How probe.cuh makes a name known to the driver.

#define TREPL_EXPORT __attribute__((visibility("default")))
#define TREPL_ENTRY(name, Pointer, ...) \
  TREPL_EXPORT auto name = &emulator::Entry<(Pointer)__VA_ARGS__>::description;
