// Threads that work together on one chunk of one row. teams.py chooses their shape.
//
// Given: the type Total, Total nothing() and Total join(Total, Total).
// The order of the joins depends on the shape alone, so results repeat to the last bit.

#define WARP 32
#define ALL_LANES 0xffffffffu

struct Teams {
  int64_ chunk, chunks;  // A row is cut into `chunks` parts of this length, each for another block.
  int size;              // Threads in a team: a power of two.
  int spacing;           // Between the members' threadIdx: 1, or the number of teams in a block.

  METHOD int member() const { return threadIdx.x / spacing % size; }
  METHOD int members_in_warp() const { return greatest(1, least(size, WARP / spacing)); }
  METHOD int64_ chunk_number() const { return blockIdx.x % (uint32_)chunks; }

  METHOD int64_ row() const {
    int team = spacing == 1 ? threadIdx.x / size : threadIdx.x % spacing;
    return (int64_)(blockIdx.x / (uint32_)chunks) * (BLOCK / size) + team;
  }
};

template <bool wide> struct Word { typedef uint32_ Type; };
template <> struct Word<true> { typedef uint64_ Type; };

// The value of another thread of the warp. Lanes count modulo 32.
INLINE Total total_of_lane(Total mine, int lane) {
  typedef Word<sizeof(Total) >= 8>::Type Type;
  const int count = (sizeof(Total) + sizeof(Type) - 1) / sizeof(Type);
  union { Type words[count]; Total total; } both = {};
  both.total = mine;
#pragma unroll
  for (int w = 0; w < count; w++) both.words[w] = __shfl_sync(ALL_LANES, both.words[w], lane);
  return both.total;
}

// The join of all members' values, for member 0. The whole block must call it, and only once.
INLINE Total team_reduce(const Teams& teams, Total value) {
  __shared__ Total of_warp[BLOCK];
  int in_warp = teams.members_in_warp();
  for (int distance = 1; distance < in_warp; distance *= 2)
    value = join(value, total_of_lane(value, threadIdx.x + distance * teams.spacing));
  if (teams.size == in_warp) return value;

  of_warp[threadIdx.x] = value;
  __syncthreads();
  if (teams.member() == 0)
    for (int other = in_warp; other < teams.size; other += in_warp)
      value = join(value, of_warp[threadIdx.x + other * teams.spacing]);
  return value;
}

struct Scanned {
  Total before;  // The join of the earlier members' values.
  Total all;
};

// The whole block must call it.
INLINE Scanned team_scan(const Teams& teams, Total value) {
  __shared__ Total running[BLOCK];
  if (teams.size == 1) return {nothing(), value};

  int member = teams.member(), in_warp = teams.members_in_warp();
  int place = member % in_warp;
  for (int distance = 1; distance < in_warp; distance *= 2) {
    Total earlier = total_of_lane(value, threadIdx.x + WARP - distance * teams.spacing);
    if (place >= distance) value = join(earlier, value);
  }

  running[threadIdx.x] = value;
  __syncthreads();
  Scanned scanned = {nothing(), nothing()};
  for (int last = in_warp - 1; last < teams.size; last += in_warp) {
    scanned.all = join(scanned.all, running[(int)threadIdx.x + (last - member) * teams.spacing]);
    if (last < member) scanned.before = scanned.all;
  }
  if (place > 0) scanned.before = join(scanned.before, running[threadIdx.x - teams.spacing]);
  __syncthreads();
  return scanned;
}
