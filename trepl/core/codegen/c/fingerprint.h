// The hash of one element, for a tensor's fingerprint: SplitMix64's output function, of its bits and its position.

INLINE int64_ scrambled(int64_ bits, int64_ position) {
  uint64_ x = (uint64_)bits + (uint64_)position * 0x9e3779b97f4a7c15ULL;
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9ULL;
  x = (x ^ x >> 27) * 0x94d049bb133111ebULL;
  return (int64_)(x ^ x >> 31);
}
