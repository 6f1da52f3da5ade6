// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011): 128 random bits for each key and counter.

struct RandomBits {
  uint32_ words[4];
  METHOD uint64_ half(int nth) const { return (uint64_)words[2 * nth + 1] << 32 | words[2 * nth]; }
};

INLINE RandomBits philox(uint64_ key, uint64_ counter, uint64_ counter_high = 0) {
  uint32_ key0 = key, key1 = key >> 32;
  uint32_ x0 = counter, x1 = counter >> 32, x2 = counter_high, x3 = counter_high >> 32;
#pragma unroll
  for (int round = 0; round < 10; round++) {
    uint64_ product0 = (uint64_)x0 * 0xd2511f53u, product2 = (uint64_)x2 * 0xcd9e8d57u;
    x0 = (uint32_)(product2 >> 32) ^ x1 ^ key0;
    x1 = product2;
    x2 = (uint32_)(product0 >> 32) ^ x3 ^ key1;
    x3 = product0;
    key0 += 0x9e3779b9u;
    key1 += 0xbb67ae85u;
  }
  return {{x0, x1, x2, x3}};
}
