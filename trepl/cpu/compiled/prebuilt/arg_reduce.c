// The element of each line that has the greatest key, and its first position.
//
// The data are the source, the values and the indices. Where lines are few, each is cut into
// pieces, and the outputs have a first dimension more, for the piece.

#ifndef Bits

#include "lines.h"
#include "order.h"

#define COLUMNS 1024  // The most lines in a task.
#define BLOCK_BYTES 2048
#define SHORT_LINE 24
#define FEWEST_ABREAST 8

typedef struct {
  Order order;
  int64_ pieces, piece_length;  // The length is below 2**31.
  Lines lines;
} Plan;

#define TEMPLATE "arg_reduce.c"
#include "each_size.h"

#else

#include "order.h"

INLINE int SIZED(search_strided)(Order order, const Bits *line, int64_ step, int length) {
  Bits best = KEY(line[0]);
  int found = 0;
  for (int i = 1; i < length; i++) {
    const Bits key = KEY(line[i * step]);
    found = key > best ? i : found;
    best = key > best ? key : best;
    KEEP_SCALAR;
  }
  return found;
}

// Finds the first block that holds the greatest key, and reads only that one again.
static int SIZED(search_contiguous)(const Plan *plan, const Bits *line, int length) {
  const Order order = plan->order;
  const int block = BLOCK_BYTES / sizeof(Bits);
  Bits best = KEY(line[0]);
  int found = 0;
  for (int start = 0; start < length; start += block) {
    const int count = minimum(block, length - start);
    Bits greatest = best;
    for (int64_ i = 0; i < count; i++) {
      const Bits key = KEY(line[start + i]);
      greatest = key > greatest ? key : greatest;
    }
    if (greatest > best) best = greatest, found = start;
  }
  const int count = minimum(block, length - found);
  int first = block;
  line += found;
  for (int i = 0; i < count; i++) {
    const int place = KEY(line[i]) == best ? i : block;
    first = place < first ? place : first;
  }
  return found + minimum(first, count - 1);  // In range even if another thread writes the line.
}

static void SIZED(search_abreast)(const Plan *plan, const Bits *source, int length, int64_ width,
                                  int *restrict found) {
  const Order order = plan->order;
  const int64_ step = plan->lines.from, next = row_step(starts_of(&plan->lines), 0);
  Bits best[COLUMNS];
  for (int64_ j = 0; j < width; j++) best[j] = (Bits)(1ULL << (8 * sizeof(Bits) - 1)), found[j] = 0;
  for (int i = 0; i < length; i++, source += step)
    for (int64_ j = 0; j < width; j++) {
      const Bits key = KEY(source[j * next]);
      found[j] = key > best[j] ? i : found[j];
      best[j] = key > best[j] ? key : best[j];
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
    const int abreast = lie_abreast(lines, &row, FEWEST_ABREAST);
    if (abreast) SIZED(search_abreast)(own, line, length, row.length, found);
    for (int64_ j = 0; j < row.length; j++, line += next_from, to += next_to) {
      const int64_ position = abreast ? found[j]
          : step == 1 && length >= SHORT_LINE ? SIZED(search_contiguous)(own, line, length)
          : SIZED(search_strided)(order, line, step, length);
      ((Bits *)data[1])[to] = line[position * step];
      ((int64_ *)data[2])[to] = begin + position;
    }
  }
}

#endif
