// Stable sorting of each line by its keys: a radix sort from the most significant digit, down to
// runs so short that counting each key's rank, without a branch, is faster.
//
// The data are the source, the values, the indices, and scratch memory unless the lines are short:
// for each task, twice `capacity` keys and then twice as many positions.

#ifndef Bits

#include "lines.h"
#include "order.h"

#if defined(__AVX512BW__)
#define VECTOR_BYTES 64
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

#define TINY_LINE 6
#define SHORT_LINE 64
#define SHORT_RUN 32
#define MAX_DIGIT_BITS 11

typedef struct {
  Order order;
  int64_ k;  // How much of the order is wanted.
  int64_ capacity;
  Lines lines;
} Plan;

// Where a line's sorted positions go.
typedef struct {
  int64_ *indices;
  int64_ step, k;
} Target;

#define TEMPLATE "sort.c"
#include "each_size.h"

#else

#include "order.h"

// Keys with their positions in the line, which is shorter than 2**31.
typedef struct {
  Bits *keys;
  uint32_ *positions;
} SIZED(Items);

// A key's rank is the number of lesser keys, and of equal ones before it. `keys` and `ranks` have
// room for whole vectors.
__attribute__((noinline))
static void SIZED(count_ranks)(const Bits *keys, int count, Bits *restrict ranks) {
  typedef Bits Vector __attribute__((vector_size(VECTOR_BYTES), aligned(1), may_alias));
  enum { LANES = VECTOR_BYTES / sizeof(Bits) };
  if (count <= TINY_LINE) {  // A vector's load would wait for the stores of its keys.
    for (int i = 0; i < count; i++) {
      int rank = 0;
      for (int j = 0; j < i; j++) {
        const int precedes = keys[i] < keys[j];
        ranks[j] += precedes, rank += !precedes;
        KEEP_SCALAR;
      }
      ranks[i] = rank;
    }
    return;
  }
  Vector lane;
  for (int i = 0; i < LANES; i++) lane[i] = i;
  for (int start = 0; start < count; start += LANES) {
    const Vector own = *(const Vector *)(keys + start);
    Vector rank = {0}, distance = lane;
    int j = 0;
    for (; j < start; j++) rank -= keys[j] <= own;
    for (const int end = minimum(start + LANES, count); j < end; j++, distance -= 1)
      rank -= (keys[j] < own) | ((keys[j] == own) & (distance > 0));
    for (; j < count; j++) rank -= keys[j] < own;
    *(Vector *)(ranks + start) = rank;
  }
}

static void SIZED(sort_run)(SIZED(Items) items, int64_ begin, int64_ end, const Target *target) {
  const Target to = *target;
  Bits ranks[SHORT_LINE];
  SIZED(count_ranks)(items.keys + begin, end - begin, ranks);
  for (int64_ i = begin; i < end; i++) {
    const int64_ place = begin + ranks[i - begin];
    if (place < to.k) to.indices[place * to.step] = items.positions[i];
  }
}

// Sorts the items from `begin` to `end`, and overwrites the same part of `spare`.
static void SIZED(radix_sort)(SIZED(Items) items, SIZED(Items) spare, int64_ begin, int64_ end,
                              const Target *target) {
  const Bits *keys = items.keys;
  Bits least = keys[begin], greatest = least, descends = 0;
  for (int64_ i = begin + 1; i < end; i++) {
    least = keys[i] < least ? keys[i] : least;
    greatest = keys[i] > greatest ? keys[i] : greatest;
    descends |= keys[i] < keys[i - 1];
    KEEP_SCALAR;
  }
  if (!descends) {
    const Target to = *target;
    for (int64_ i = begin; i < minimum(end, to.k); i++) {
      to.indices[i * to.step] = items.positions[i];
      KEEP_SCALAR;
    }
    return;
  }

  // The digit is the top of a key's distance from the least, so no pass is spent on common bits.
  const uint64_ range = (uint64_)greatest - (uint64_)least;
  const int range_bits = 64 - __builtin_clzll(range);
  const int digit_bits = minimum(MAX_DIGIT_BITS, 62 - __builtin_clzll(end - begin));
  const int shift = range_bits - minimum(range_bits, digit_bits), buckets = (range >> shift) + 1;
#define DIGIT(key) (((uint64_)(key) - (uint64_)least) >> shift)
  uint32_ next[1 << MAX_DIGIT_BITS];
  __builtin_memset(next, 0, buckets * sizeof *next);
  for (int64_ i = begin; i < end; i++) next[DIGIT(keys[i])]++;
  for (int64_ bucket = 0, start = begin; bucket < buckets; bucket++) {
    const uint32_ size = next[bucket];
    next[bucket] = start, start += size;
  }
  for (int64_ i = begin; i < end; i++) {
    const Bits key = keys[i];
    const uint32_ place = next[DIGIT(key)]++;
    spare.keys[place] = key, spare.positions[place] = items.positions[i];
  }
#undef DIGIT

  // Now `next` holds the buckets' ends. Small neighbours are sorted as one run.
  for (int bucket = 0; begin < minimum(end, target->k);) {
    while (next[bucket] == begin) bucket++;
    while (bucket + 1 < buckets && next[bucket + 1] - begin <= SHORT_RUN) bucket++;
    const int64_ stop = next[bucket++];
    if (stop - begin <= SHORT_LINE) SIZED(sort_run)(spare, begin, stop, target);
    else SIZED(radix_sort)(spare, items, begin, stop, target);
    begin = stop;
  }
}

static void SIZED(sort_long_line)(const Plan *plan, const Bits *line, char *scratch,
                                  const Target *target) {
  const Order order = plan->order;
  const int64_ length = plan->lines.length, step = plan->lines.from, capacity = plan->capacity;
  Bits *restrict keys = (Bits *)scratch;
  uint32_ *restrict positions = (uint32_ *)(keys + 2 * capacity);
  for (int64_ i = 0; i < length; i++) {
    keys[i] = KEY(line[i * step]), positions[i] = i;
    KEEP_SCALAR;
  }
  const SIZED(Items) items = {keys, positions}, spare = {keys + capacity, positions + capacity};
  SIZED(radix_sort)(items, spare, 0, length, target);
}

TASK(SIZED(sort)) {
  const Plan *own = (const Plan *)plan;
  const Order order = own->order;
  const Lines *lines = &own->lines;
  const int64_ length = lines->length, from = lines->from, to = lines->to, k = own->k;
  Row row;
  EACH_ROW_OF_LINES(row, lines, number) {
    for (int64_ j = 0; j < row.length; j++) {
      const Bits *line = (const Bits *)data[0] + row.offset[0] + j * row_step(starts_of(lines), 0);
      const int64_ start = row.offset[1] + j * row_step(starts_of(lines), 1);
      Bits *values = (Bits *)data[1] + start;
      int64_ *indices = (int64_ *)data[2] + start;
      uint8_ sorted[SHORT_LINE];
      if (length <= SHORT_LINE) {
        Bits keys[SHORT_LINE], ranks[SHORT_LINE];
        for (int64_ i = 0; i < length; i++) {
          keys[i] = KEY(line[i * from]);
          KEEP_SCALAR;
        }
        SIZED(count_ranks)(keys, length, ranks);
        for (int64_ i = 0; i < length; i++) {
          sorted[ranks[i]] = i;
          KEEP_SCALAR;
        }
      } else {
        char *scratch = (char *)data[3] + number * 2 * own->capacity * (sizeof(Bits) + 4);
        SIZED(sort_long_line)(own, line, scratch, &(Target){indices, to, k});
      }
      for (int64_ i = 0; i < k; i++) {
        const int64_ position = length <= SHORT_LINE ? sorted[i] : indices[i * to];
        values[i * to] = line[position * from], indices[i * to] = position;
        KEEP_SCALAR;
      }
    }
  }
}

#endif
