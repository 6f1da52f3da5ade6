#include <stdint.h>

// A kernel's work is cut into tasks. `data` holds the operands' addresses.
typedef void Task(void *const *data, const int64_t *plan, int64_t number);

void run_tasks(Task *task, void *const *data, const int64_t *plan, int64_t tasks, int threads);
