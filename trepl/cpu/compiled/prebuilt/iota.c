// 0, 1, 2... in a contiguous vector. The plan is the elements in a task, and in all.

#include "types.h"
#include "../kernels/loop.h"

TASK(iota) {
  int64_ *out = data[0];
  for (int64_ i = number * plan[0]; i < minimum((number + 1) * plan[0], plan[1]); i++) out[i] = i;
}
