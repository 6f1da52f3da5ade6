// Fisher-Yates: swap each item with the one that `partners` names. The plan is their count.

TASK(shuffle) {
  int64_ *items = data[0];
  const int64_ *partners = data[1];
  for (int64_ i = 0; i < plan[0]; i++) {
    int64_ held = items[i];
    items[i] = items[partners[i]];
    items[partners[i]] = held;
  }
}
