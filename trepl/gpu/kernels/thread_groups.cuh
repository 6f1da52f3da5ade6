// Threads that work together on one chunk of one row. thread_groups.py chooses their shape.
//
// Given: the type Acc, Acc identity() and Acc merge(Acc, Acc).
// The order of the merges depends on the shape alone, so results repeat to the last bit.

#define WARP 32
#define ALL_LANES 0xffffffffu

struct ThreadGroups {
  int64_ chunk, chunks;  // A row is cut into `chunks` parts of this length, each for another block.
  int size;              // Threads in a group: a power of two.
  int spacing;           // Between the members' threadIdx: 1, or the number of groups in a block.

  METHOD int member() const { return threadIdx.x / spacing % size; }
  METHOD int members_in_warp() const { return maximum(1, minimum(size, WARP / spacing)); }
  METHOD int64_ chunk_number() const { return blockIdx.x % (uint32_)chunks; }

  METHOD int64_ row() const {
    int group = spacing == 1 ? threadIdx.x / size : threadIdx.x % spacing;
    return (int64_)(blockIdx.x / (uint32_)chunks) * (BLOCK / size) + group;
  }
};

template <bool wide> struct Word { typedef uint32_ Type; };
template <> struct Word<true> { typedef uint64_ Type; };

// The value of another thread of the warp. Lanes count modulo 32.
INLINE Acc shuffle(Acc mine, int lane) {
  typedef Word<sizeof(Acc) >= 8>::Type Type;
  const int count = (sizeof(Acc) + sizeof(Type) - 1) / sizeof(Type);
  union { Type words[count]; Acc acc; } both = {};
  both.acc = mine;
#pragma unroll
  for (int w = 0; w < count; w++) both.words[w] = __shfl_sync(ALL_LANES, both.words[w], lane);
  return both.acc;
}

// Reduces all members' values, for member 0. The whole block must call it, and only once.
INLINE Acc group_reduce(const ThreadGroups& groups, Acc value) {
  __shared__ Acc of_warp[BLOCK];
  int in_warp = groups.members_in_warp();
  for (int distance = 1; distance < in_warp; distance *= 2)
    value = merge(value, shuffle(value, threadIdx.x + distance * groups.spacing));
  if (groups.size == in_warp) return value;

  of_warp[threadIdx.x] = value;
  __syncthreads();
  if (groups.member() == 0)
    for (int other = in_warp; other < groups.size; other += in_warp)
      value = merge(value, of_warp[threadIdx.x + other * groups.spacing]);
  return value;
}

struct Scanned {
  Acc before;  // Of the earlier members' values: the exclusive prefix.
  Acc all;
};

// The whole block must call it.
INLINE Scanned group_scan(const ThreadGroups& groups, Acc value) {
  __shared__ Acc running[BLOCK];
  if (groups.size == 1) return {identity(), value};

  int member = groups.member(), in_warp = groups.members_in_warp();
  int place = member % in_warp;
  for (int distance = 1; distance < in_warp; distance *= 2) {
    Acc earlier = shuffle(value, threadIdx.x + WARP - distance * groups.spacing);
    if (place >= distance) value = merge(earlier, value);
  }

  running[threadIdx.x] = value;
  __syncthreads();
  Scanned scanned = {identity(), identity()};
  for (int last = in_warp - 1; last < groups.size; last += in_warp) {
    scanned.all = merge(scanned.all, running[(int)threadIdx.x + (last - member) * groups.spacing]);
    if (last < member) scanned.before = scanned.all;
  }
  if (place > 0) scanned.before = merge(scanned.before, running[threadIdx.x - groups.spacing]);
  __syncthreads();
  return scanned;
}
