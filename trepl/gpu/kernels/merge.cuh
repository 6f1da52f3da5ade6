// Stable merging of sorted runs of keys, with each thread making ITEMS of the outputs.
//
// Given: the unsigned type Key.

#define TILE (BLOCK * ITEMS)
#define LAST_KEY ((Key) ~(Key)0)

// Padded, or threads that are ITEMS elements apart would queue for the same banks.
template <class V> struct SharedTile {
  V slots[TILE + TILE / 32];
  METHOD V& operator[](uint32_ i) { return slots[i + i / 32]; }
};

template <class Index> struct Run {
  Index start, length;
};

// How many of the first `rank` merged keys come from the left run, which wins ties.
template <class Keys, class Index>
INLINE Index taken_from_left(Keys& keys, Run<Index> left, Run<Index> right, Index rank) {
  Index low = maximum<Index>(0, rank - right.length), high = minimum(rank, left.length);
  while (low < high) {
    Index middle = low + (high - low) / 2;
    bool left_first = keys[left.start + middle] <= keys[right.start + rank - 1 - middle];
    low = left_first ? middle + 1 : low;
    high = left_first ? high : middle;
  }
  return low;
}

struct Merged {
  Key keys[ITEMS];
  int origins[ITEMS];  // Where each key stood in the tile.
};

// The merged keys from `rank` on. Any past the end of both runs mean nothing.
INLINE Merged merge_from(SharedTile<Key>& keys, Run<int> left, Run<int> right, int rank) {
  int taken = taken_from_left(keys, left, right, rank);
  int a = left.start + taken, a_end = left.start + left.length;
  int b = right.start + rank - taken, b_end = right.start + right.length;
  Key a_key = keys[minimum(a, TILE - 1)], b_key = keys[minimum(b, TILE - 1)];
  Merged merged;
#pragma unroll
  for (int i = 0; i < ITEMS; i++) {
    bool from_left = (b >= b_end) | ((a < a_end) & (a_key <= b_key));
    int origin = from_left ? a : b;
    merged.keys[i] = from_left ? a_key : b_key;
    merged.origins[i] = origin;
    Key next = keys[minimum(origin + 1, TILE - 1)];
    a_key = from_left ? next : a_key;
    b_key = from_left ? b_key : next;
    a += from_left;
    b += !from_left;
  }
  return merged;
}
