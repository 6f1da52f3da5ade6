// out = 0, 1, 2...

KERNEL iota(int64_* out, int64_ count) {
#pragma unroll
  for (int i = 0; i < ITEMS; i++)
    if (item(i) < count) out[item(i)] = item(i);
}
