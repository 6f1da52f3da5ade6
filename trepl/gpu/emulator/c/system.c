// What a card's driver gives a kernel: printf, assert, malloc, the clock, and room for recursion.

#include <stdio.h>
#include <stdlib.h>

#include "lanes.h"

enum { PRINTED_LIMIT = 1 << 20, HEAP_LIMIT = 8 << 20, TEXT_LIMIT = 1 << 14 };

// A thread that reads memory byte by byte, with bounds checks and no hooks.
typedef struct {
  Warp *warp;
  const Instruction *in;
  int lane;
} Reader;

static u64 read_bytes(Reader reader, u64 address, u32 bytes) {
  u64 value = 0;
  for (u32 nth = 0; nth < bytes; nth++) {
    const Region *region = region_at(reader.warp, address + nth);
    if (!region) {
      Fault *fault = &reader.warp->launch->fault;
      fault->address = address + nth, fault->bytes = 1, fault->kind = LOAD;
      fail(reader.warp, reader.in, reader.lane, "outside");
    }
    const char *byte = byte_at(reader.warp, region, address + nth - region->start, reader.lane);
    value |= (u64)(u8)*byte << 8 * nth;
  }
  return value;
}

// At most `room - 1` characters.
static char *read_text(Reader reader, u64 address, char *text, u32 room) {
  u32 length = 0;
  while (length + 1 < room && (text[length] = read_bytes(reader, address + length, 1))) length++;
  text[length] = 0;
  return text;
}

static u64 next_argument(Reader reader, u64 *arguments, u32 bytes) {
  const u64 address = (*arguments + bytes - 1) / bytes * bytes;
  *arguments = address + bytes;
  return read_bytes(reader, address, bytes);
}

static void print(Launch *launch, const char *text, u64 length) {
  if (!launch->printed) launch->printed = malloc(PRINTED_LIMIT);
  if (!launch->printed || length > PRINTED_LIMIT - launch->printed_bytes)
    launch->is_cut_short = true;
  if (launch->is_cut_short) return;
  memcpy(launch->printed + launch->printed_bytes, text, length);
  launch->printed_bytes += length;
}

// A width or a precision.
static int read_number(Reader reader, const char **format, u64 *arguments) {
  s64 number = **format == '*' ? (++*format, (s32)next_argument(reader, arguments, 4)) : 0;
  for (; **format >= '0' && **format <= '9'; ++*format)
    if (llabs(number) < TEXT_LIMIT) number = 10 * number + (**format - '0');
  return number > TEXT_LIMIT ? TEXT_LIMIT : number < -TEXT_LIMIT ? -TEXT_LIMIT : number;
}

// Prints the conversion that starts at `*format`. The host's printf sees only what is built here.
static bool convert(Reader reader, const char **format, u64 *arguments) {
  static char string[TEXT_LIMIT], out[TEXT_LIMIT + 512];
  const char *start = (*format)++;
  const int flags = strspn(*format, "-+ #0");
  *format += flags;
  const int width = read_number(reader, format, arguments);
  const int precision = **format == '.' ? (++*format, read_number(reader, format, arguments)) : -1;
  const int shorts = strspn(*format, "h"), longs = strspn(*format + shorts, "lzjt");
  *format += shorts + longs;
  const char kind = **format;
  if (kind) ++*format;
  if (!kind || !strchr("diouxXcpeEfFgGaAs", kind)) {
    print(reader.warp->launch, start, kind == '%' ? 1 : *format - start);
    return false;
  }

  char spec[24];
  const bool is_integer = strchr("diouxX", kind);
  sprintf(spec, "%%%.*s*.*%s%c", flags < 8 ? flags : 8, start + 1, is_integer ? "ll" : "", kind);
  const bool is_narrow = kind == 'c' || (is_integer && !longs);
  u64 value = next_argument(reader, arguments, is_narrow ? 4 : 8);
  int length;
#define FORMATTED(x) snprintf(out, sizeof out, spec, width, precision, x)
  if (is_integer) {
    const int unused = longs ? 0 : shorts > 1 ? 56 : shorts ? 48 : 32;
    value <<= unused;
    length = FORMATTED(strchr("di", kind) ? (long long)value >> unused : (long long)(value >> unused));
  } else if (kind == 's') {
    const u32 room = precision >= 0 && precision < TEXT_LIMIT ? precision + 1 : TEXT_LIMIT;
    length = FORMATTED(value ? read_text(reader, value, string, room) : "(null)");
  } else if (kind == 'c') {
    length = FORMATTED((int)value);
  } else if (kind == 'p') {
    length = FORMATTED((void *)value);
  } else {
    f64 number;
    memcpy(&number, &value, sizeof number);
    length = FORMATTED(number);
  }
  if (length > 0) print(reader.warp->launch, out, length);
  return true;
}

// It gives the number of arguments, as on a card.
HANDLER(vprintf) {
  static char text[TEXT_LIMIT];
  EACH_LANE(lane, lanes) {
    const Reader reader = {warp, in, lane};
    u64 address = SCALAR(u64, 1), arguments = SCALAR(u64, 2);
    s32 count = address ? 0 : -1;
    for (const char *rest = address ? read_text(reader, address, text, sizeof text) : ""; *rest;) {
      const u64 plain = strcspn(rest, "%");
      print(warp->launch, rest, plain);
      rest += plain;
      if (*rest) count += convert(reader, &rest, &arguments);
    }
    SCALAR(s32, 0) = count;
  }
}

HANDLER(assertfail) {
  const int lane = FIRST_LANE(lanes);
  Fault *fault = &warp->launch->fault;
  read_text((Reader){warp, in, lane}, SCALAR(u64, 0), fault->text, sizeof fault->text);
  fail(warp, in, lane, "assert");
}

HANDLER(trap) { fail(warp, in, FIRST_LANE(lanes), "trap"); }
HANDLER(bad_call) { fail(warp, in, FIRST_LANE(lanes), "bad call"); }

Regions heap = {.is_sorted = true};
static u64 heap_bytes;

static u64 charge(u64 size) { return size < 64 ? 64 : size; }

static u64 allocate(u64 size, u32 fill) {
  if (!size || charge(size) > HEAP_LIMIT - heap_bytes) return 0;
  const u64 address = regions_allocate(&heap, size, fill);
  if (!address) return 0;
  heap_bytes += charge(size);
  find_region(&heap, address)->is_watched = false;  // Hooks expect the regions of a launch to stay.
  return address;
}

ONE_BY_ONE(malloc, u64, allocate(SCALAR(u64, 1), warp->launch->options.fill))

HANDLER(free) {
  EACH_LANE(lane, lanes) {
    const u64 address = SCALAR(u64, 0);
    if (!address) continue;
    const Region *region = find_region(&heap, address);
    if (!region || region->start != address) fail(warp, in, lane, "bad free");
    heap_bytes -= charge(region->size);
    regions_free(&heap, address);
  }
}

// The assembler has checked that the bytes at the offset are within a parameter.
#define PARAMETER_LOAD(bytes, Type)                                      \
  LANEWISE(ld_parameter_##bytes, Type, Type value;                       \
           memcpy(&value, warp->launch->parameters.data + mode, bytes), , value)
PARAMETER_LOAD(4, u32)
PARAMETER_LOAD(8, u64)

HANDLER(clock) {
  const u64 now = nanoseconds();
  EACH_LANE(lane, lanes) SCALAR(u64, 0) = now;
}

HANDLER(nanosleep) { warp->has_polled = true; }

// Registers are not stacked, so a recursive call goes between `save` and `restore` of the caller's.
// The first operand is the level of recursion, and the mode a local variable with room for the rest.
static void move_registers(Warp *warp, const Instruction *in, int lane, bool is_saving) {
  const Kernel *kernel = warp->launch->kernel;
  const u64 level = SCALAR(u64, 0) >> LOCAL_LEVEL_SHIFT;
  if (level + 1 >= kernel->recursion_levels) fail(warp, in, lane, "stack");
  const Region *region = &kernel->locals[level * kernel->local_count + in->mode];
  for (int nth = 1; nth <= in->offset; nth++) {
    const int bytes = lane_bytes(kernel, in->operands[nth]);
    u32 *saved = (u32 *)byte_at(warp, region, 8 * (nth - 1), lane);
    u32 *own = (u32 *)(warp->registers + in->operands[nth] + lane * bytes);
    if (!bytes && !is_saving) put_predicate(own, *saved, 1u << lane);
    else if (!bytes) *saved = *own;
    for (int word = 0; word < bytes / 4; word++)
      if (is_saving) saved[word * LANES] = own[word];
      else own[word] = saved[word * LANES];
  }
}

HANDLER(save) {
  EACH_LANE(lane, lanes) {
    move_registers(warp, in, lane, true);
    SCALAR(u64, 0) += 1ull << LOCAL_LEVEL_SHIFT;
  }
}

HANDLER(restore) {
  EACH_LANE(lane, lanes) {
    SCALAR(u64, 0) -= 1ull << LOCAL_LEVEL_SHIFT;
    move_registers(warp, in, lane, false);
  }
}
