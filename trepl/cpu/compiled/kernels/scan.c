// Running totals. Given: Stored and Out; READ, the element `x` as T; WRITE, the total `a` as Out;
// COMBINE and IDENTITY. The data are the source and the output. The plan is the lines in a task,
// their length, the two steps along them, and a loop over their starts.

#define COLUMNS 1024  // The most lines in a task.

INLINE T read_element(Stored x) { return READ; }
INLINE T combine(T a, T b) { return COMBINE; }
INLINE Out as_output(T a) { return WRITE; }

TASK(scan) {
  const int64_ group = plan[0], length = plan[1], from = plan[2], to = plan[3];
  const Loop *kept = (const Loop *)(plan + 4);
  const int64_ next_from = row_step(kept, 0), next_to = row_step(kept, 1);
  Row row;
  EACH_ROW(row, kept, 2, number * group, least((number + 1) * group, kept->count)) {
    const Stored *restrict source = (const Stored *)data[0] + row.offset[0];
    Out *restrict out = (Out *)data[1] + row.offset[1];
    if (next_from >= from || row.length == 1) {
      for (int64_ j = 0; j < row.length; j++, source += next_from, out += next_to) {
        T total = IDENTITY;
        for (int64_ i = 0; i < length; i++)
          out[i * to] = as_output(total = combine(total, read_element(source[i * from])));
      }
      continue;
    }
    T totals[COLUMNS];  // Neighbouring lines advance together.
    for (int64_ j = 0; j < row.length; j++) totals[j] = IDENTITY;
    for (int64_ i = 0; i < length; i++, source += from, out += to)
      for (int64_ j = 0; j < row.length; j++) {
        totals[j] = combine(totals[j], read_element(source[j * next_from]));
        out[j * next_to] = as_output(totals[j]);
      }
  }
}
