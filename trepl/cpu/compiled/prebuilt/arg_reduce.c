// The element of each line that has the greatest key, and its first position.
//
// The data are the source, the values and the indices. Where lines are few, each is cut into
// pieces, and the outputs have a first dimension more, for the piece.

#ifndef Bits

#include "lines.h"
#include "order.h"

#define COLUMNS 1024  // The most lines in a task.
#define BLOCK 128  // Vectors. Their numbers fit in any key.
#define LANES (sizeof(Bits) == 1 ? 32 : 16)

typedef struct {
  Order order;
  int64_ pieces, piece_length;  // The length is below 2**31.
  Lines lines;
} Plan;

#define TEMPLATE "arg_reduce.c"
#include "each_size.h"

#else

#include "order.h"

INLINE void SIZED(keep_greater)(Bits key, int position, Bits *best, int *found) {
  *found += (position - *found) & -(key > *best);  // A branch would often be mispredicted.
  *best = key > *best ? key : *best;
}

INLINE int SIZED(search_strided)(Order order, const Bits *line, int64_ step, int length) {
  Bits best = KEY(line[0]);
  int found = 0;
  for (int i = 1; i < length; i++) {
    SIZED(keep_greater)(KEY(line[i * step]), i, &best, &found);
    KEEP_SCALAR;
  }
  return found;
}

// Each lane keeps its greatest key in a block, and which of the block's vectors first had it. The
// line has a vector's length at least, and the last vector overlaps the one before.
static int SIZED(search_contiguous)(const Plan *plan, const Bits *line, int length) {
  const Order order = plan->order;
  Bits best = KEY(line[0]);
  int found = 0;
  for (int start = 0; start < length; start += BLOCK * LANES) {
    Bits greatest[LANES], turns[LANES], top = best;
#pragma omp simd
    for (int lane = 0; lane < LANES; lane++) greatest[lane] = best, turns[lane] = 0;
    for (int turn = 0; turn < BLOCK && start + turn * LANES < length; turn++) {
      const Bits *vector = line + minimum(start + turn * LANES, length - LANES);
#pragma omp simd
      for (int lane = 0; lane < LANES; lane++) {
        const Bits key = KEY(vector[lane]);
        turns[lane] = key > greatest[lane] ? (Bits)turn : turns[lane];
        greatest[lane] = key > greatest[lane] ? key : greatest[lane];
      }
      KEEP_SCALAR;
    }
#pragma GCC unroll 1
    for (int lane = 0; lane < LANES; lane++) top = greatest[lane] > top ? greatest[lane] : top;
    if (top == best) continue;
    short first = BLOCK * LANES;
#pragma GCC unroll 1
    for (short lane = 0; lane < LANES; lane++) {
      const short place = turns[lane] * LANES + lane + (greatest[lane] == top ? 0 : BLOCK * LANES);
      first = place < first ? place : first;
    }
    best = top, found = minimum(start + first / LANES * LANES, length - LANES) + first % LANES;
  }
  return found;
}

INLINE void SIZED(advance_lanes)(Order order, const Bits *source, int64_ next, int position,
                                 Bits *best, int *found) {
#pragma omp simd
  for (int lane = 0; lane < LANES; lane++)
    SIZED(keep_greater)(KEY(source[lane * next]), position, best + lane, found + lane);
}

static void SIZED(search_abreast)(const Plan *plan, const Bits *source, int length, int64_ width,
                                  int *restrict found) {
  const Order order = plan->order;
  const int64_ step = plan->lines.from, next = row_step(starts_of(&plan->lines), 0);
  const int64_ whole = width - width % LANES;
  Bits best[COLUMNS];
  __builtin_memset(found, 0, width * sizeof *found);
  for (int64_ j = 0; j < width; j++) {
    best[j] = (Bits)(1ULL << (8 * sizeof(Bits) - 1));  // The least key.
    KEEP_SCALAR;
  }
  for (int i = 0; i < length; i++, source += step) {
    for (int64_ j = 0; j < whole; j += LANES) {
      if (next == 1) SIZED(advance_lanes)(order, source + j, 1, i, best + j, found + j);
      else SIZED(advance_lanes)(order, source + j * next, next, i, best + j, found + j);
      KEEP_SCALAR;
    }
    for (int64_ j = whole; j < width; j++) {
      SIZED(keep_greater)(KEY(source[j * next]), i, best + j, found + j);
      KEEP_SCALAR;
    }
  }
}

TASK(SIZED(arg_reduce)) {
  const Plan *own = (const Plan *)plan;
  const Order order = own->order;
  const Lines *lines = &own->lines;
  const Loop *starts = starts_of(lines);
  const int64_ step = lines->from, next_from = row_step(starts, 0), next_to = row_step(starts, 1);
  const int64_ piece = number % own->pieces, begin = piece * own->piece_length;
  const int length = minimum(own->piece_length, lines->length - begin);
  int found[COLUMNS];
  Row row;
  EACH_ROW_OF_LINES(row, lines, number / own->pieces) {
    const Bits *line = (const Bits *)data[0] + row.offset[0] + begin * step;
    int64_ to = piece * starts->count + row.offset[1];
    const int abreast = lie_abreast(lines, &row, LANES) || (length < LANES && row.length >= LANES);
    if (abreast) SIZED(search_abreast)(own, line, length, row.length, found);
    for (int64_ j = 0; j < row.length; j++, line += next_from, to += next_to) {
      const int64_ position = abreast ? found[j]
          : step == 1 && length >= LANES ? SIZED(search_contiguous)(own, line, length)
          : SIZED(search_strided)(order, line, step, length);
      ((Bits *)data[1])[to] = line[position * step];
      ((int64_ *)data[2])[to] = begin + position;
    }
  }
}

#endif
