// Vectorised access: WIDTH consecutive elements, in one aligned load or store of up to 16 bytes.

template <class Element> struct alignas(WIDTH * sizeof(Element)) Pack {
  Element elements[WIDTH];
};

template <class Element> INLINE Pack<Element>& pack_at(const Element* start) {
  return *(Pack<Element>*)start;
}

// Only the last pack can be short. It has `tail` elements.
INLINE int pack_length(int64_ number, int64_ count, int tail) {
  return number + 1 == count ? tail : WIDTH;
}

// A short pack is filled with its first element, so a length of 1 broadcasts.
template <class Element> INLINE Pack<Element> load_pack(const Element* from, int length) {
  if (WIDTH == 1 || length == WIDTH) return pack_at(from);
  Pack<Element> pack;
#pragma unroll
  for (int e = 0; e < WIDTH; e++) pack.elements[e] = from[e < length ? e : 0];
  return pack;
}

template <class Element> INLINE void store_pack(Element* to, Pack<Element> pack, int length) {
  if (WIDTH == 1 || length == WIDTH) {
    pack_at(to) = pack;
    return;
  }
#pragma unroll
  for (int e = 0; e < WIDTH; e++)
    if (e < length) to[e] = pack.elements[e];
}
