// The instructions of tensor cores. instructions/matrices.py works out where each element belongs,
// and gives each instruction a plan: one of the structures below, followed by its tables.

#include <math.h>

#include "numbers.h"

enum { MOST_ELEMENTS = 4096, MOST_SUMS = 256, MOST_BYTES = 1024 };

typedef enum { UNSIGNED, SIGNED, F16, BF16, TF32, F32, F64 } Type;

// A matrix that is spread over a warp's registers, the lowest bits first.
typedef struct {
  u32 first;  // Of the instruction's operands.
  u32 type, bits, count;
  u32 places;  // A table of where each lane's elements are in an array of all of them.
} Fragment;

// `wmma.load` and `wmma.store` make several requests, whose bytes form the array.
typedef struct {
  Fragment fragment;
  u32 requests, bytes, alignment;
  u32 stride_bits;  // Of the elements that the stride counts.
  u32 lines, offsets;  // Tables of where each lane's part of each request is.
} Transfer;

enum { SATURATES = 1, IS_XOR = 2 };

// Several products are stacked by rows.
typedef struct {
  Fragment d, a, b, c;
  u32 products, m, n, k, flags;
} Product;

#define PLAN(Type) ((const Type *)DATA)
#define TABLE(start) ((const u32(*)[LANES])(DATA + (start)))

// All the lanes run these as one, so no lane's other accesses can overtake them.
static void converge(Warp *warp, const Instruction *in, Mask lanes) {
  if (lanes != ALL_LANES) fail(warp, in, FIRST_LANE(lanes), "partial warp");
  if (warp->launch->hooks.warp_sync) warp->launch->hooks.warp_sync(warp, in, lanes);
}

static void get_element(Warp *warp, const Instruction *in, const Fragment *fragment, u32 nth,
                        u64 values[LANES]) {
  const u32 bits = fragment->bits, *rows = in->operands + fragment->first;
  if (bits == 64) {
    memcpy(values, ROW_AT(u64, rows[nth]), LANES * sizeof *values);
  } else {
    const u32 *row = ROW_AT(u32, rows[nth * bits / 32]), shift = nth * bits % 32;
    EVERY_LANE(lane) values[lane] = row[lane] >> shift & ~0u >> (32 - bits);
  }
}

// A register's elements must be set in order, and have no bits to spare.
static void set_element(Warp *warp, const Instruction *in, const Fragment *fragment, u32 nth,
                        const u64 values[LANES]) {
  const u32 bits = fragment->bits, *rows = in->operands + fragment->first;
  if (bits == 64) {
    memcpy(ROW_AT(u64, rows[nth]), values, LANES * sizeof *values);
  } else {
    u32 *row = ROW_AT(u32, rows[nth * bits / 32]), shift = nth * bits % 32;
    EVERY_LANE(lane) row[lane] = (shift ? row[lane] : 0) | (u32)values[lane] << shift;
  }
}

// Between registers and an array of whole bytes.

static void pack(Warp *warp, const Instruction *in, const Fragment *fragment, const char *array) {
  const u32 size = fragment->bits / 8;
  for (u32 nth = 0; nth < fragment->count; nth++) {
    u64 values[LANES] = {0};
    EVERY_LANE(lane) memcpy(&values[lane], array + TABLE(fragment->places)[nth][lane] * size, size);
    set_element(warp, in, fragment, nth, values);
  }
}

static void unpack(Warp *warp, const Instruction *in, const Fragment *fragment, char *array) {
  const u32 size = fragment->bits / 8;
  for (u32 nth = 0; nth < fragment->count; nth++) {
    u64 values[LANES];
    get_element(warp, in, fragment, nth, values);
    EVERY_LANE(lane) memcpy(array + TABLE(fragment->places)[nth][lane] * size, &values[lane], size);
  }
}

// The last two operands are the stride and the address.
static void transfer_matrix(Warp *warp, const Instruction *in, AccessKind kind, char *array) {
  const Transfer *plan = PLAN(Transfer);
  const u32 *strides = ROW_AT(u32, in->operands[in->count - 2]);
  u64 starts[LANES], pitches[LANES], addresses[LANES];
  addresses_of(warp, in, in->count - 1, starts);
  EVERY_LANE(lane) {
    pitches[lane] = (s64)(s32)strides[lane] * plan->stride_bits / 8;
    if ((starts[lane] | pitches[lane]) & (plan->alignment - 1)) {
      Fault *fault = &warp->launch->fault;
      fault->address = starts[lane] + (starts[lane] % plan->alignment ? 0 : pitches[lane]);
      fault->bytes = plan->alignment, fault->kind = kind;
      fail(warp, in, lane, "misaligned");
    }
  }
  for (u32 nth = 0; nth < plan->requests; nth++) {
    const u32 *lines = TABLE(plan->lines)[nth], *offsets = TABLE(plan->offsets)[nth];
    EVERY_LANE(lane) addresses[lane] = starts[lane] + lines[lane] * pitches[lane] + offsets[lane];
    transfer(warp, in, kind, ALL_LANES, addresses, plan->bytes, array + nth * LANES * plan->bytes);
  }
}

// Each of the first lanes gives the address of a row of 16 bytes.
static void transfer_rows(Warp *warp, const Instruction *in, AccessKind kind, char *array) {
  const u32 rows = PLAN(Fragment)->count * 4;
  u64 addresses[LANES];
  addresses_of(warp, in, in->count - 1, addresses);
  transfer(warp, in, kind, ALL_LANES >> (LANES - rows), addresses, 16, array);
}

#define LOAD_AND_STORE(load, store, move)                 \
  HANDLER(load) {                                         \
    _Alignas(32) char array[MOST_BYTES];                  \
    converge(warp, in, lanes);                            \
    move(warp, in, LOAD, array);                          \
    pack(warp, in, PLAN(Fragment), array);     \
    converge(warp, in, lanes);                            \
  }                                                       \
  HANDLER(store) {                                        \
    _Alignas(32) char array[MOST_BYTES];                  \
    converge(warp, in, lanes);                            \
    unpack(warp, in, PLAN(Fragment), array);   \
    move(warp, in, STORE, array);                         \
    converge(warp, in, lanes);                            \
  }
LOAD_AND_STORE(wmma_load, wmma_store, transfer_matrix)
LOAD_AND_STORE(ldmatrix, stmatrix, transfer_rows)

HANDLER(movmatrix) {
  char array[LANES * sizeof(u32)];
  converge(warp, in, lanes);
  memcpy(array, ROW(u32, 1), sizeof array);
  pack(warp, in, PLAN(Fragment), array);
}

// Products. A double holds every type's elements, and the products of all but its own, exactly.

static void read_matrix(Warp *warp, const Instruction *in, const Fragment *fragment, f64 *matrix) {
  const u32 spare = 64 - fragment->bits;
  for (u32 nth = 0; nth < fragment->count; nth++) {
    u64 bits[LANES];
    f64 values[LANES];
    get_element(warp, in, fragment, nth, bits);
    switch (fragment->type) {
      case UNSIGNED: EVERY_LANE(lane) values[lane] = (s32)bits[lane]; break;
      case SIGNED: EVERY_LANE(lane) values[lane] = (s64)(bits[lane] << spare) >> spare; break;
      case F16: EVERY_LANE(lane) values[lane] = from_f16(bits[lane]); break;
      case BF16: EVERY_LANE(lane) values[lane] = from_bf16(bits[lane]); break;
      case TF32: EVERY_LANE(lane) values[lane] = as_f32(bits[lane] & 0xffffe000); break;
      case F32: EVERY_LANE(lane) values[lane] = as_f32(bits[lane]); break;
      default: memcpy(values, bits, sizeof values);
    }
    EVERY_LANE(lane) matrix[TABLE(fragment->places)[nth][lane]] = values[lane];
  }
}

static u64 rounded(f64 sum, Type type, bool saturates) {
  if (type == F64) return f64_bits(sum);
  if (type == SIGNED) return (u32)(s64)(saturates ? fmin(fmax(sum, INT32_MIN), INT32_MAX) : sum);
  const f64 most = type == F16 ? 65504 : 0x1.fffffep127;
  if (saturates) sum = sum == sum ? fmin(fmax(sum, -most), most) : 0;
  return type == F16 ? to_f16(sum) : f32_bits(canonical(sum));
}

HANDLER(mma) {
  const Product *plan = PLAN(Product);
  const u32 m = plan->m, n = plan->n, k = plan->k;
  f64 a[MOST_ELEMENTS], b[MOST_ELEMENTS], sums[MOST_SUMS];
  converge(warp, in, lanes);
  read_matrix(warp, in, &plan->a, a);
  read_matrix(warp, in, &plan->b, b);
  read_matrix(warp, in, &plan->c, sums);
  for (u32 row = 0; row < plan->products * m; row++) {
    for (u32 term = 0; term < k; term++) {
      const f64 x = a[row * k + term], *restrict y = b + (row / m * k + term) * n;
      f64 *restrict sum = sums + row * n;
      if (plan->flags & IS_XOR) for (u32 j = 0; j < n; j++) sum[j] += x != y[j];
      else if (plan->a.type == F64) for (u32 j = 0; j < n; j++) sum[j] = fma(x, y[j], sum[j]);
      else {
#pragma omp simd
        for (u32 j = 0; j < n; j++) sum[j] += x * y[j];
      }
    }
  }
  for (u32 nth = 0; nth < plan->d.count; nth++) {
    u64 values[LANES];
    const u32 *places = TABLE(plan->d.places)[nth];
    const bool saturates = plan->flags & SATURATES;
    EVERY_LANE(lane) values[lane] = rounded(sums[places[lane]], plan->d.type, saturates);
    set_element(warp, in, &plan->d, nth, values);
  }
}
