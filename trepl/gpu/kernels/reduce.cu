// Joins each row to one value and, if POSITIONS, finds where that value first stands.
//
// Given: In, from_In, Out, to_Out, T combine(T, T) and IDENTITY.
// A row of several chunks leaves a partial total for each, which the next launch reads as its rows.

#include "layout.cuh"
#include "pack.cuh"

#if POSITIONS

struct Total {
  T value;
  int64_ position;
};

INLINE Total nothing() { return {IDENTITY, 0x7fffffffffffffffLL}; }
INLINE Total total_of(T value, int64_ position) { return {value, position}; }

INLINE Total join(Total a, Total b) {
  T best = combine(a.value, b.value);
  bool a_is_best = a.value == best || a.value != a.value;
  bool b_is_best = b.value == best || b.value != b.value;
  return a_is_best && (!b_is_best || a.position < b.position) ? a : b;
}

#else

struct Total {
  T value;
};

INLINE Total nothing() { return {IDENTITY}; }
INLINE Total total_of(T value, int64_) { return {value}; }
INLINE Total join(Total a, Total b) { return {combine(a.value, b.value)}; }

#endif

#include "team.cuh"

// Joins ITEMS packs of a row, `step` apart. They are all loaded first, to be in flight together.
INLINE Total join_packs(const In* row, const Layout<1>& along, int tail, int64_ first, int step,
                        int64_ end) {
  Pack<In> packs[ITEMS];
#pragma unroll
  for (int i = 0; i < ITEMS; i++) {
    int64_ number = first + i * step;
    if (number >= end) break;
    packs[i] = load_pack(row + locate(along, number).of[0], pack_length(number, along.count, tail));
  }
  Total total = nothing();
#pragma unroll
  for (int i = 0; i < ITEMS; i++) {
    int64_ number = first + i * step;
    if (number >= end) break;
    int length = pack_length(number, along.count, tail);
#pragma unroll
    for (int e = 0; e < WIDTH; e++)
      if (e < length)
        total = join(total, total_of(from_In(packs[i].elements[e]), number * WIDTH + e));
  }
  return total;
}

// The operands of `rows` are the source and the output.
KERNEL reduce(Out* out, int64_* positions, Total* partials, const In* source,
              const Total* earlier_partials, const Layout<2> rows, const Layout<1> along,
              const Teams teams, int tail) {
  int64_ row = teams.row(), start = teams.chunk_number() * teams.chunk;
  int64_ end = row < rows.count ? least(start + teams.chunk, along.count) : 0;
  Offsets<2> at = locate(rows, row);

  Total total = nothing();
  if (earlier_partials)
    for (int64_ i = start + teams.member(); i < end; i += teams.size)
      total = join(total, earlier_partials[row * along.count + i]);
  else
    for (int64_ i = start + teams.member(); i < end; i += ITEMS * teams.size)
      total = join(total, join_packs(source + at.of[0], along, tail, i, teams.size, end));
  total = team_reduce(teams, total);

  if (row >= rows.count || teams.member() != 0) return;
  if (partials) {
    partials[row * teams.chunks + teams.chunk_number()] = total;
    return;
  }
  out[at.of[1]] = to_Out(total.value);
#if POSITIONS
  positions[at.of[1]] = total.position;
#endif
}
