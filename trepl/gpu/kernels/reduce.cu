// Joins a formula's values along each row and, if POSITIONS, finds where that value first stands.
//
// Given: what pointwise.cuh takes; Out, to_Out, Value combine(Value, Value) and IDENTITY.
// A row of several chunks leaves a partial total for each, which the next launch reads as its rows.

#include "pointwise.cuh"

#if POSITIONS

struct Total {
  Value value;
  int64_ position;
};

INLINE Total nothing() { return {IDENTITY, 0x7fffffffffffffffLL}; }
INLINE Total total_of(Value value, int64_ position) { return {value, position}; }

INLINE Total join(Total a, Total b) {
  Value best = combine(a.value, b.value);
  bool a_is_best = a.value == best || a.value != a.value;
  bool b_is_best = b.value == best || b.value != b.value;
  return a_is_best && (!b_is_best || a.position < b.position) ? a : b;
}

#else

struct Total {
  Value value;
};

INLINE Total nothing() { return {IDENTITY}; }
INLINE Total total_of(Value value, int64_) { return {value}; }
INLINE Total join(Total a, Total b) { return {combine(a.value, b.value)}; }

#endif

#include "team.cuh"

// Joins ITEMS packs of a row, `step` apart. They are all loaded first, to be in flight together.
INLINE Total join_packs(EACH_INPUT(PARAMETERS) const Layout<1 + INPUTS>& along, int tail,
                        int64_ first, int step, int64_ end) {
  Loaded loaded[ITEMS];
#pragma unroll
  for (int i = 0; i < ITEMS; i++) {
    if (first + i * step >= end) break;
    loaded[i] = load_inputs(EACH_INPUT(ARGUMENTS) along, tail, first + i * step);
  }
  Total total = nothing();
#pragma unroll
  for (int i = 0; i < ITEMS; i++) {
    int64_ number = first + i * step;
    if (number >= end) break;
    Pack<Value> values = evaluate_pack(EACH_INPUT(ARGUMENTS) loaded[i]);
#pragma unroll
    for (int nth = 0; nth < WIDTH; nth++)
      if (nth < loaded[i].length)
        total = join(total, total_of(values.elements[nth], number * WIDTH + nth));
  }
  return total;
}

KERNEL reduce(Out* out, int64_* positions, Total* partials, const Total* earlier_partials,
              EACH_INPUT(PARAMETERS) const Layout<1 + INPUTS> rows, const Layout<1 + INPUTS> along,
              const Teams teams, int tail) {
  int64_ row = teams.row(), start = teams.chunk_number() * teams.chunk;
  int64_ end = row < rows.count ? least(start + teams.chunk, along.count) : 0;
  Offsets<1 + INPUTS> at = locate(rows, row);
  EACH_INPUT(GO_TO_ROW)

  Total total = nothing();
  if (earlier_partials)
    for (int64_ i = start + teams.member(); i < end; i += teams.size)
      total = join(total, earlier_partials[row * along.count + i]);
  else
    for (int64_ i = start + teams.member(); i < end; i += ITEMS * teams.size)
      total = join(total, join_packs(EACH_INPUT(ARGUMENTS) along, tail, i, teams.size, end));
  total = team_reduce(teams, total);

  if (row >= rows.count || teams.member() != 0) return;
  if (partials) {
    partials[row * teams.chunks + teams.chunk_number()] = total;
    return;
  }
  out[at.of[0]] = to_Out(total.value);
#if POSITIONS
  positions[at.of[0]] = total.position;
#endif
}
