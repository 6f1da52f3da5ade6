// Swap each item with the one that `partners` names, in order.

void shuffle(int64_ *items, const int64_ *partners, int64_ count) {
  for (int64_ i = 0; i < count; i++) {
    int64_ held = items[i];
    items[i] = items[partners[i]];
    items[partners[i]] = held;
  }
}
