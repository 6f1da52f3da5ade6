// FORWARD(name) defines a function that calls whatever Python has put in `target_name`.
//
// One signature serves all. No function takes a float, so its arguments fill the integer registers
// and then words of the stack, and to pass on more words than there are does no harm.

#define PARAMETERS                                                                              \
  long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k, long l, \
      long m, long n, long o, long p, long q, long r, long s, long t, long u, long v, long w, long x
#define ARGUMENTS a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x

// Of Python's stable ABI, whose headers a user may lack.
int Py_IsInitialized(void);
int PyGILState_Ensure(void);
void PyGILState_Release(int);
void PyErr_Fetch(void **, void **, void **);
void PyErr_Restore(void *, void *, void *);

static long forward(long (*target)(PARAMETERS), PARAMETERS) {
  if (!Py_IsInitialized()) return 0;  // Only destructors call while Python ends.
  int state = PyGILState_Ensure();
  void *type, *error, *traceback;  // A destructor may call while an exception is on its way.
  PyErr_Fetch(&type, &error, &traceback);
  long result = target(ARGUMENTS);
  PyErr_Restore(type, error, traceback);
  PyGILState_Release(state);
  return result;
}

#define FORWARD(name)                \
  long (*target_##name)(PARAMETERS); \
  long name(PARAMETERS) { return forward(target_##name, ARGUMENTS); }
