// Elimination on batches of small float64 matrices, in place. Each works on row-major matrices that
// lie one after another, and its plan starts with their count, their rows and their columns.

#include <math.h>

#include "types.h"
#include "../kernels/loop.h"

static void swap(double *a, double *b, int64_ count, int64_ step) {
  for (int64_ i = 0; i < count * step; i += step) {
    const double kept = a[i];
    a[i] = b[i], b[i] = kept;
  }
}

static inline void subtract(double *row, double factor, const double *other, int64_ count) {
  for (int64_ i = 0; i < count; i++) row[i] -= factor * other[i];
}

// LU with partial pivoting. The second operand takes the pivots, which count from 1.
TASK(lu_factor) {
  const int64_ rows = plan[1], columns = plan[2];
  double *a = data[0];
  int32_ *pivots = data[1];
  for (int64_ left = plan[0]; left--; a += rows * columns)
    for (int64_ k = 0; k < minimum(rows, columns); k++) {
      int64_ best = k;
      for (int64_ i = k + 1; i < rows; i++)
        if (fabs(a[i * columns + k]) > fabs(a[best * columns + k])) best = i;
      *pivots++ = best + 1;
      swap(a + k * columns, a + best * columns, columns, 1);
      const double *top = a + k * columns + k;
      for (int64_ i = k + 1; i < rows; i++) {
        double *row = a + i * columns + k;
        if (*top != 0) *row /= *top;
        subtract(row + 1, *row, top + 1, columns - k - 1);
      }
    }
}

// Swaps columns as the pivots say. The plan goes on with the number of pivots of a matrix.
TASK(swap_columns) {
  const int64_ rows = plan[1], columns = plan[2];
  double *a = data[0];
  const int32_ *pivots = data[1];
  for (int64_ left = plan[0]; left--; a += rows * columns)
    for (int64_ k = 0; k < plan[3]; k++, pivots++)
      if (*pivots > 0 && *pivots <= columns) swap(a + k, a + *pivots - 1, rows, columns);
}

// Cholesky's factor, from the lower triangle. It has a NaN if the matrix is not positive definite.
TASK(cholesky) {
  const int64_ size = plan[1];
  double *a = data[0];
  for (int64_ left = plan[0]; left--; a += size * size)
    for (int64_ j = 0; j < size; j++) {  // By columns, whose sums do not wait for each other.
      double *top = a + j * size;
      for (int64_ i = j; i < size; i++) {
        double *row = a + i * size, rest = row[j];
        for (int64_ k = 0; k < j; k++) rest -= row[k] * top[k];
        if (i > j) row[j] = rest / top[j], top[i] = 0;
        else row[j] = rest > 0 ? sqrt(rest) : NAN;
      }
    }
}

// Forward or back substitution. The second operand has the triangles. The plan goes on with their
// three strides, whether they are upper ones, and whether their diagonals are taken as 1.
TASK(substitute) {
  const int64_ rows = plan[1], columns = plan[2], down = plan[4], across = plan[5];
  const int64_ is_upper = plan[6], is_unit = plan[7];
  double *x = data[0];
  const double *a = data[1];
  for (int64_ left = plan[0]; left--; x += rows * columns, a += plan[3])
    for (int64_ step = 0; step < rows; step++) {
      const int64_ i = is_upper ? rows - 1 - step : step, first = is_upper ? i + 1 : 0;
      double *row = x + i * columns;
      for (int64_ j = first; j < first + step; j++)
        subtract(row, a[i * down + j * across], x + j * columns, columns);
      const double diagonal = a[i * (down + across)];
      for (int64_ j = 0; !is_unit && j < columns; j++) row[j] /= diagonal;
    }
}
