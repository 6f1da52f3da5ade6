// Inclusive scans. Given: Stored and read_element; Out; WRITE, the value `a` as Out; COMBINE and
// IDENTITY; COLUMNS, the most lines in a task. The data are the source and the output. The plan is
// the lines in a task, their length, the two steps along them, and a loop over their starts.

INLINE T combine(T a, T b) { return COMBINE; }
INLINE Out as_output(T a) { return WRITE; }

TASK(scan) {
  const int64_ group = plan[0], length = plan[1], from = plan[2], to = plan[3];
  const Loop *kept = (const Loop *)(plan + 4);
  const int64_ next_from = row_step(kept, 0), next_to = row_step(kept, 1);
  Row row;
  EACH_ROW(row, kept, 2, number * group, minimum((number + 1) * group, kept->count)) {
    const Stored *restrict source = (const Stored *)data[0] + row.offset[0];
    Out *restrict out = (Out *)data[1] + row.offset[1];
    if (next_from >= from || row.length == 1) {
      // Two lines at a time: their dependency chains overlap.
      for (int64_ j = 0; j < row.length; j += 2, source += 2 * next_from, out += 2 * next_to) {
        const int64_ other = j + 1 < row.length;
        T first = IDENTITY, second = IDENTITY;
        for (int64_ i = 0; i < length; i++) {
          first = combine(first, read_element(source[i * from]));
          second = combine(second, read_element(source[i * from + other * next_from]));
          out[i * to] = as_output(first), out[i * to + other * next_to] = as_output(second);
        }
      }
      continue;
    }
    T accs[COLUMNS];  // Neighbouring lines advance together.
    for (int64_ j = 0; j < row.length; j++) accs[j] = IDENTITY;
    for (int64_ i = 0; i < length; i++, source += from, out += to)
      for (int64_ j = 0; j < row.length; j++) {
        accs[j] = combine(accs[j], read_element(source[j * next_from]));
        out[j * next_to] = as_output(accs[j]);
      }
  }
}
