// Defining the interpreter's instructions: each applies one C operation to arrays. Follows types.h.

// An instruction may compute this many elements at once, so its arrays are padded to whole groups.
// With no loop for a remainder, every element goes through the same machine code.
#define LANES 16

// The result is one of the operands, or overlaps none.
typedef void Operation(void *result, const void *a, const void *b, const void *c, int64_ count);

#define OPERATION(name) \
  void each_##name(void *result, const void *a, const void *b, const void *c, int64_ count)

// An instruction's expression is in these.
#define A ((const In *)a)[i]
#define B ((const In *)b)[i]
#define C ((const In *)c)[i]

#define IN_GROUPS(lanes, name, Out, Type, expression)                  \
  OPERATION(name) {                                                    \
    typedef Type In;                                                   \
    for (int64_ group = 0; group < count; group += lanes) {            \
      _Pragma("omp simd") for (int lane = 0; lane < lanes; lane++) {   \
        const int64_ i = group + lane;                                 \
        ((Out *)result)[i] = expression;                               \
      }                                                                \
    }                                                                  \
  }

#define INSTRUCTION(name, Out, Type, expression) IN_GROUPS(LANES, name, Out, Type, expression)

// For elements so narrow that a group would not fill a vector.
#define NARROW_INSTRUCTION(name, Out, Type, expression)                                      \
  OPERATION(name) {                                                                          \
    typedef Type In;                                                                         \
    const int64_ padded = (count + LANES - 1) & -LANES;                                      \
    _Pragma("omp simd") for (int64_ i = 0; i < padded; i++) ((Out *)result)[i] = expression; \
  }

// For what has no vector form, so that the padding costs nothing.
#define SCALAR_INSTRUCTION(name, Out, Type, expression)                       \
  OPERATION(name) {                                                           \
    typedef Type In;                                                          \
    for (int64_ i = 0; i < count; i++) ((Out *)result)[i] = expression;       \
    for (int64_ i = count; i % LANES; i++) ((Out *)result)[i] = 0;            \
  }
