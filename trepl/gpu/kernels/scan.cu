// An inclusive scan along each row.
//
// Given: In, from_In, Out, to_Out, T combine(T, T) and IDENTITY.
// Rows of several chunks take two launches. The first has no `out`, and reduces each chunk.
// The results are scanned in their turn, and come back to the second as `carries`.

#include "layout.cuh"

typedef T Acc;
INLINE Acc identity() { return IDENTITY; }
INLINE Acc merge(Acc a, Acc b) { return combine(a, b); }

#include "thread_groups.cuh"

// The operands of `rows` are the source and the output.
KERNEL scan(Out* out, T* aggregates, const In* source, const T* carries, const Layout<2> rows,
            const ThreadGroups groups, int64_ length, int64_ source_step, int64_ out_step) {
  int64_ row = groups.row(), chunk = groups.chunk_number();
  int64_ start = chunk * groups.chunk, end = minimum(start + groups.chunk, length);
  int64_ my_end = row < rows.count ? end : 0;
  Offsets<2> at = locate(rows, row);
  source += at.of[0];

  if (!out) {
    T acc = IDENTITY;
    for (int64_ i = start + groups.member(); i < my_end; i += groups.size)
      acc = merge(acc, from_In(source[i * source_step]));
    acc = group_reduce(groups, acc);
    if (my_end && groups.member() == 0) aggregates[row * groups.chunks + chunk] = acc;
    return;
  }

  out += at.of[1];
  T carry = chunk > 0 && my_end ? carries[row * groups.chunks + chunk - 1] : IDENTITY;
  for (int64_ tile = start; tile < end; tile += ITEMS * groups.size) {
    int64_ first = tile + groups.member() * ITEMS;
    T running[ITEMS], acc = IDENTITY;
#pragma unroll
    for (int i = 0; i < ITEMS; i++) {
      if (first + i < my_end) acc = merge(acc, from_In(source[(first + i) * source_step]));
      running[i] = acc;
    }
    Scanned scanned = group_scan(groups, acc);
    T before = merge(carry, scanned.before);
#pragma unroll
    for (int i = 0; i < ITEMS; i++)
      if (first + i < my_end) out[(first + i) * out_step] = to_Out(merge(before, running[i]));
    carry = merge(carry, scanned.all);
  }
}
