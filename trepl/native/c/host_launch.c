// Launching a kernel of the CPU's: a C function that runs once for each task.

#include "native.h"
#include "pool.h"

typedef struct {
  Launch base;
  Task *task;
  PyObject *plan;  // Bytes, which the kernel reads as int64s.
  int64_t tasks;
  char scalars;  // The type of the operands that are numbers.
  bool releases_gil;
  int64_t runs_left;
  PyObject *callback;
} HostLaunch;

static int threads = 1;

static int call_back(HostLaunch *self) {
  PyObject *callback = self->callback;
  self->callback = NULL;
  PyObject *result = PyObject_CallOneArg(callback, (PyObject *)self);
  Py_DECREF(callback);
  Py_XDECREF(result);
  return result ? 0 : -1;
}

static int run(Launch *base, Py_ssize_t count, void **data, PyObject *const *numbers) {
  HostLaunch *self = (HostLaunch *)base;
  int64_t values[MAX_OPERANDS];
  for (Py_ssize_t k = 0; k < count; k++) {
    if (!numbers[k]) continue;
    data[k] = numbers[k] == Py_None ? NULL : &values[k];
    if (data[k] && store_number(numbers[k], self->scalars, data[k]) < 0) return -1;
  }
  Task *const task = self->task;
  const int64_t *plan = (const int64_t *)PyBytes_AS_STRING(self->plan);
  if (self->releases_gil) {
    PyObject *held = Py_NewRef(self->plan);  // Another thread may replace it meanwhile.
    Py_BEGIN_ALLOW_THREADS
    run_tasks(task, data, plan, self->tasks, threads);
    Py_END_ALLOW_THREADS
    Py_DECREF(held);
  } else {
    for (int64_t number = 0; number < self->tasks; number++) task(data, plan, number);
  }
  return self->callback && --self->runs_left <= 0 ? call_back(self) : 0;
}

static PyObject *host_launch_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
  unsigned long long task;
  long long tasks;
  PyObject *plan;
  int scalars, releases_gil;
  if (!PyArg_ParseTuple(args, "KSLCp", &task, &plan, &tasks, &scalars, &releases_gil)) return NULL;
  HostLaunch *self = (HostLaunch *)type->tp_alloc(type, 0);
  if (!self) return NULL;
  self->base.vectorcall = call_launch, self->base.run = run;
  self->task = (Task *)(uintptr_t)task, self->plan = Py_NewRef(plan), self->tasks = tasks;
  self->scalars = scalars, self->releases_gil = releases_gil;
  return (PyObject *)self;
}

static void host_launch_dealloc(HostLaunch *self) {
  Py_DECREF(self->plan);
  Py_XDECREF(self->callback);
  PyObject_Free(self);
}

static PyObject *call_after(HostLaunch *self, PyObject *args) {
  long long runs;
  PyObject *callback;
  if (!PyArg_ParseTuple(args, "LO", &runs, &callback)) return NULL;
  self->runs_left = runs;
  Py_XSETREF(self->callback, Py_NewRef(callback));
  Py_RETURN_NONE;
}

static PyObject *get_plan(HostLaunch *self, void *unused) { return Py_NewRef(self->plan); }

static int set_plan(HostLaunch *self, PyObject *plan, void *unused) {
  if (!plan || !PyBytes_Check(plan)) return PyErr_SetString(PyExc_TypeError, "a plan is bytes"), -1;
  Py_SETREF(self->plan, Py_NewRef(plan));
  return 0;
}

static PyTypeObject HostLaunchType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "trepl.native.HostLaunch",
    .tp_doc =
        "HostLaunch(task, plan, tasks, scalars, releases_gil)\n\n"
        "`task` is the kernel's address. `plan` may be changed for a faster one. `scalars` is the\n"
        "`struct` code to which numbers are converted. With `releases_gil` the thread pool runs\n"
        "the tasks. Without, which suits short work, the calling thread does.",
    .tp_base = &LaunchType,
    .tp_basicsize = sizeof(HostLaunch),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = host_launch_new,
    .tp_dealloc = (destructor)host_launch_dealloc,
    .tp_getset = (PyGetSetDef[]){{"plan", (getter)get_plan, (setter)set_plan}, {NULL}},
    .tp_methods = (PyMethodDef[]){
        {"call_after", (PyCFunction)call_after, METH_VARARGS,
         "call_after(runs, callback): after that many more runs, call callback(launch) once."},
        {NULL}},
};

static PyObject *set_threads(PyObject *module, PyObject *count) {
  const long wanted = PyLong_AsLong(count);
  if (wanted == -1 && PyErr_Occurred()) return NULL;
  threads = wanted < INT_MAX ? wanted : INT_MAX;
  Py_RETURN_NONE;
}

int add_host_launch(PyObject *module) {
  static PyMethodDef functions[] = {{"set_threads", set_threads, METH_O}, {NULL}};
  if (PyModule_AddType(module, &HostLaunchType) < 0) return -1;
  return PyModule_AddFunctions(module, functions);
}
