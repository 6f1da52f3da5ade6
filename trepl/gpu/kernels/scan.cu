// Running totals along each row.
//
// Given: In, from_In, Out, to_Out, T combine(T, T) and IDENTITY.
// Rows of several chunks take two launches. The first has no `out`, and writes each chunk's total.
// Those are scanned in their turn, and come back to the second as `carries`.

#include "layout.cuh"

typedef T Total;
INLINE Total nothing() { return IDENTITY; }
INLINE Total join(Total a, Total b) { return combine(a, b); }

#include "team.cuh"

// The operands of `rows` are the source and the output.
KERNEL scan(Out* out, T* totals, const In* source, const T* carries, const Layout<2> rows,
            const Teams teams, int64_ length, int64_ source_step, int64_ out_step) {
  int64_ row = teams.row(), chunk = teams.chunk_number();
  int64_ start = chunk * teams.chunk, end = least(start + teams.chunk, length);
  int64_ my_end = row < rows.count ? end : 0;
  Offsets<2> at = locate(rows, row);
  source += at.of[0];

  if (!out) {
    T total = IDENTITY;
    for (int64_ i = start + teams.member(); i < my_end; i += teams.size)
      total = join(total, from_In(source[i * source_step]));
    total = team_reduce(teams, total);
    if (my_end && teams.member() == 0) totals[row * teams.chunks + chunk] = total;
    return;
  }

  out += at.of[1];
  T carry = chunk > 0 && my_end ? carries[row * teams.chunks + chunk - 1] : IDENTITY;
  for (int64_ tile = start; tile < end; tile += ITEMS * teams.size) {
    int64_ first = tile + teams.member() * ITEMS;
    T running[ITEMS], total = IDENTITY;
#pragma unroll
    for (int i = 0; i < ITEMS; i++) {
      if (first + i < my_end) total = join(total, from_In(source[(first + i) * source_step]));
      running[i] = total;
    }
    Scanned scanned = team_scan(teams, total);
    T before = join(carry, scanned.before);
#pragma unroll
    for (int i = 0; i < ITEMS; i++)
      if (first + i < my_end) out[(first + i) * out_step] = to_Out(join(before, running[i]));
    carry = join(carry, scanned.all);
  }
}
