// Reduces a formula's values along each row and, if POSITIONS, finds the result's first index.
//
// Given: what pointwise.cuh takes; Out, to_Out, Value combine(Value, Value) and IDENTITY.
// A row of several chunks leaves a partial result for each, which the next launch reduces.

#include "pointwise.cuh"

#if POSITIONS

struct Acc {
  Value value;
  int64_ position;
};

INLINE Acc identity() { return {IDENTITY, 0x7fffffffffffffffLL}; }
INLINE Acc to_acc(Value value, int64_ position) { return {value, position}; }

INLINE Acc merge(Acc a, Acc b) {
  Value best = combine(a.value, b.value);
  bool a_is_best = a.value == best || a.value != a.value;
  bool b_is_best = b.value == best || b.value != b.value;
  return a_is_best && (!b_is_best || a.position < b.position) ? a : b;
}

#else

struct Acc {
  Value value;
};

INLINE Acc identity() { return {IDENTITY}; }
INLINE Acc to_acc(Value value, int64_) { return {value}; }
INLINE Acc merge(Acc a, Acc b) { return {combine(a.value, b.value)}; }

#endif

#include "thread_groups.cuh"

// Reduces ITEMS packs of a row, `step` apart. They are all loaded first, to be in flight together.
INLINE Acc reduce_packs(EACH_INPUT(PARAMETERS) const Layout<1 + INPUTS>& along, int tail,
                        int64_ first, int step, int64_ end) {
  Loaded loaded[ITEMS];
#pragma unroll
  for (int i = 0; i < ITEMS; i++) {
    if (first + i * step >= end) break;
    loaded[i] = load_inputs(EACH_INPUT(ARGUMENTS) along, tail, first + i * step);
  }
  Acc acc = identity();
#pragma unroll
  for (int i = 0; i < ITEMS; i++) {
    int64_ number = first + i * step;
    if (number >= end) break;
    Pack<Value> values = evaluate_pack(EACH_INPUT(ARGUMENTS) loaded[i]);
#pragma unroll
    for (int nth = 0; nth < WIDTH; nth++)
      if (nth < loaded[i].length)
        acc = merge(acc, to_acc(values.elements[nth], number * WIDTH + nth));
  }
  return acc;
}

KERNEL reduce(Out* out, int64_* positions, Acc* partials, const Acc* earlier_partials,
              EACH_INPUT(PARAMETERS) const Layout<1 + INPUTS> rows, const Layout<1 + INPUTS> along,
              const ThreadGroups groups, int tail) {
  int64_ row = groups.row(), start = groups.chunk_number() * groups.chunk;
  int64_ end = row < rows.count ? minimum(start + groups.chunk, along.count) : 0;
  Offsets<1 + INPUTS> at = locate(rows, row);
  EACH_INPUT(GO_TO_ROW)

  Acc acc = identity();
  if (earlier_partials)
    for (int64_ i = start + groups.member(); i < end; i += groups.size)
      acc = merge(acc, earlier_partials[row * along.count + i]);
  else
    for (int64_ i = start + groups.member(); i < end; i += ITEMS * groups.size)
      acc = merge(acc, reduce_packs(EACH_INPUT(ARGUMENTS) along, tail, i, groups.size, end));
  acc = group_reduce(groups, acc);

  if (row >= rows.count || groups.member() != 0) return;
  if (partials) {
    partials[row * groups.chunks + groups.chunk_number()] = acc;
    return;
  }
  out[at.of[0]] = to_Out(acc.value);
#if POSITIONS
  positions[at.of[0]] = acc.position;
#endif
}
