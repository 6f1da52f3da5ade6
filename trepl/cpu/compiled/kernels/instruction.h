// Defining the interpreter's instructions: each applies one C operation to arrays. Follows types.h.

// An instruction computes whole vectors, so its arrays are padded to a multiple of this many
// elements. With one vector in a loop and none for a remainder, all elements take the same code.
#define LANES 16

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#elif defined(__AVX__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

// The result is one of the operands, or overlaps none.
typedef void Operation(void *result, const void *a, const void *b, const void *c, int64_ count);

#define OPERATION(name) \
  void each_##name(void *result, const void *a, const void *b, const void *c, int64_ count)

// An instruction's expression is in these.
#define A ((const In *)a)[i]
#define B ((const In *)b)[i]
#define C ((const In *)c)[i]

// Clang would unroll so short a loop, and then no longer know that its iterations are independent.
#ifdef __clang__
#define ONE_VECTOR \
  _Pragma("clang loop vectorize(assume_safety) vectorize_width(WIDTH) unroll(disable)")
#else
#define ONE_VECTOR _Pragma("omp simd")
#endif

#define INSTRUCTION(name, Out, Type, expression)                                           \
  OPERATION(name) {                                                                        \
    typedef Type In;                                                                       \
    enum { WIDTH = VECTOR_BYTES / (sizeof(Out) < sizeof(In) ? sizeof(Out) : sizeof(In)) }; \
    for (int64_ first = 0; first < count; first += WIDTH) {                                \
      ONE_VECTOR for (int lane = 0; lane < WIDTH; lane++) {                                \
        const int64_ i = first + lane;                                                     \
        ((Out *)result)[i] = expression;                                                   \
      }                                                                                    \
    }                                                                                      \
  }

// For elements so narrow that LANES of them would not fill a vector.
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
