// A plain product without vectors, and so without set-up: for tiny matrices, and for integers.
// Given: read_element, multiply_add and add_to_element.

INLINE void add_chains(const Product *p, Start at, Steps step, Range chain, const int width,
                       const int stored) {
  const Factor left = {p->left.data, stored}, right = {p->right.data, stored};
  for (int64_ i = p->rows.begin; i < p->rows.end; i++) {
    T sums[4] = {0};
    for (int64_ k = chain.begin; k < chain.end; k++) {
      const T a = read_element(left, at.left + i * step.left_row + k * step.left_term);
      for (int j = 0; j < width; j++) {
        const T b = read_element(right, at.right + j * step.right_column + k * step.right_term);
        sums[j] = multiply_add(a, b, sums[j]);
      }
    }
    for (int j = 0; j < width; j++)
      add_to_element(p, at.out + i * step.out_row + j * step.out_column, sums[j],
                     chain.begin == p->terms.begin, stored);
  }
}

INLINE void by_scalars(const Product *p, const int stored) {
  const Steps step = steps_of(p);
  for (int64_ matrix = p->matrices.begin; matrix < p->matrices.end; matrix++) {
    const Start start = start_of(p, matrix);
    EACH_PART(chain, p->terms, CHAIN)
      for (int64_ j = p->columns.begin; j < p->columns.end;) {
        const Start at = moved(start, step, 0, j, 0);
        if (j + 4 <= p->columns.end) add_chains(p, at, step, chain, 4, stored), j += 4;
        else add_chains(p, at, step, chain, 1, stored), j++;
      }
  }
}
