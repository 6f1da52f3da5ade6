// Reductions. compiled.py defines:
//   Stored, Out          the source's and the output's types; T is the accumulator's
//   READ, WRITE          the element `x` as T, and the total `a` as Out
//   COMBINE, IDENTITY    how `a` and `b` join, and where a total starts
//   ACROSS               whether neighbours in memory belong to different outputs
//   STEP                 their distance: 1 or `row_step(...)`
// `kept` walks the source and the output; `reduced` walks the source from each kept element.

#define LANES 32
#define COLUMNS 1024

INLINE T read_element(Stored x) { return READ; }
INLINE T combine(T a, T b) { return COMBINE; }

// With several parts, each leaves its totals in a plane of `partials`, for NumPy to finish.
INLINE void write_total(Out *out, T *partials, int64_ at, T a) {
  if (partials) partials[at] = a; else out[at] = WRITE;
}

INLINE T row_total(const Stored *row, int64_ step, int64_ length) {
  T total = IDENTITY;
  int64_ i = 0;
  if (length >= 2 * LANES) {
    T lanes[LANES];
    for (int lane = 0; lane < LANES; lane++) lanes[lane] = IDENTITY;
    for (; i + LANES <= length; i += LANES)
#pragma omp simd
      for (int lane = 0; lane < LANES; lane++)
        lanes[lane] = combine(lanes[lane], read_element(row[(i + lane) * step]));
    for (int lane = 0; lane < LANES; lane++) total = combine(total, lanes[lane]);
  }
  for (; i < length; i++) total = combine(total, read_element(row[i * step]));
  return total;
}

// The totals of `width` neighbouring outputs, over the reduced elements from `begin` to `end`.
INLINE void add_up(T *totals, int64_ width, const Stored *source, const Loop *kept,
                   const Loop *reduced, int64_ begin, int64_ end) {
  Row row;
  for (int64_ j = 0; j < width; j++) totals[j] = IDENTITY;
  EACH_ROW(row, reduced, 1, begin, end) {
    const Stored *start = source + row.offset[0];
#if ACROSS
    for (int64_ i = 0; i < row.length; i++, start += row_step(reduced, 0))
      for (int64_ j = 0; j < width; j++)
        totals[j] = combine(totals[j], read_element(start[j * STEP]));
#else
    for (int64_ j = 0; j < width; j++, start += row_step(kept, 0))
      totals[j] = combine(totals[j], row_total(start, STEP, row.length));
#endif
  }
}

// A task is `group` outputs, COLUMNS at most, and one of `parts` stretches of what they reduce.
void reduce(const Loop *kept, const Loop *reduced, const Stored *source, Out *out, T *partials,
            int64_ group, int64_ parts, int threads) {
  const int64_ groups = (kept->count + group - 1) / group;
  const int64_ stretch = (reduced->count + parts - 1) / parts;
#pragma omp parallel for num_threads(threads) schedule(static)
  for (int64_ task = 0; task < groups * parts; task++) {
    const int64_ part = task / groups, first = task % groups * group;
    const int64_ begin = least(part * stretch, reduced->count);
    T totals[COLUMNS];
    Row row;
    EACH_ROW(row, kept, 2, first, least(first + group, kept->count)) {
      add_up(totals, row.length, source + row.offset[0], kept, reduced, begin,
             least(begin + stretch, reduced->count));
      for (int64_ j = 0; j < row.length; j++)
        write_total(out, partials, part * kept->count + row.offset[1] + j * row_step(kept, 1),
                    totals[j]);
    }
  }
}

INLINE int is_match(Stored x, T wanted) {
  T value = read_element(x);
  return (value == wanted) | (value != value);
}

INLINE int64_ first_match(const Stored *line, int64_ step, int64_ length, T wanted) {
  int64_ i = 0;
  for (; i + LANES < length; i += LANES) {
    int found = 0;
#pragma omp simd reduction(| : found)
    for (int lane = 0; lane < LANES; lane++) found |= is_match(line[(i + lane) * step], wanted);
    if (found) break;
  }
  while (i < length - 1 && !is_match(line[i * step], wanted)) i++;
  return i;
}

// After `reduce` along one dimension has left the extremes in `values`: where each first stands.
void locate(const Loop *kept, const Loop *reduced, const Stored *source, Stored *values,
            int64_ *indices, int64_ group, int threads) {
  const int64_ along = row_step(reduced, 0), across = row_step(kept, 0), next = row_step(kept, 1);
#pragma omp parallel for num_threads(threads) schedule(static)
  for (int64_ first = 0; first < kept->count; first += group) {
    T wanted[COLUMNS];
    int64_ found[COLUMNS];
    Row row;
    EACH_ROW(row, kept, 2, first, least(first + group, kept->count)) {
      const Stored *start = source + row.offset[0];
      const int64_ width = row.length;
      for (int64_ j = 0; j < width; j++) {
        wanted[j] = read_element(values[row.offset[1] + j * next]);
        found[j] = ACROSS ? 0 : first_match(start + j * across, STEP, reduced->count, wanted[j]);
      }
      if (ACROSS)
        for (int64_ i = reduced->count - 1; i >= 0; i--)
          for (int64_ j = 0; j < width; j++)
            found[j] = is_match(start[i * along + j * STEP], wanted[j]) ? i : found[j];
      for (int64_ j = 0; j < width; j++) {
        indices[row.offset[1] + j * next] = found[j];
        values[row.offset[1] + j * next] = start[found[j] * along + j * across];  // 0.0 or -0.0.
      }
    }
  }
}
