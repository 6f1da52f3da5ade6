// Has the compiler describe the types of kernels and variables, as arrays of numbers that
// probes.py reads. So typedefs, macros and templates mean to us just what they mean to it.

struct __half;
struct __half2;
struct __nv_bfloat16;
struct __nv_bfloat162;

namespace trepl_probe {

enum Kind { opaque, nothing, boolean, character, integer, natural, real, real16, bfloat };

struct Type {
  int size, alignment;
  int pointers, is_const;  // How many stars it has, and whether what they lead to is const.
  int target_size;         // Of what a pointer points to.
  int kind, scalar_size;   // Of the numbers that it comes down to.
  int element_size;        // Of the number, vector or struct that it comes down to.
  int structure;           // Which of the known structs that is, from 1.
  int extents[4];
};

template <int count> struct Types {
  int length;
  Type types[count + 1];
};

template <class T> struct Bare { typedef T Is; enum { is_const = 0 }; };
template <class T> struct Bare<const T> { typedef typename Bare<T>::Is Is; enum { is_const = 1 }; };
template <class T> struct Bare<volatile T> : Bare<T> {};
template <class T> struct Bare<const volatile T> : Bare<const T> {};
template <class T> struct Bare<T* __restrict__> : Bare<T*> {};

template <class T, class = void> struct Size { enum { is = 0 }; };
template <class T> struct Size<T, decltype(void(sizeof(T)))> { enum { is = sizeof(T) }; };
template <> struct Size<void> { enum { is = 1 }; };

template <class T> struct Structure { enum { is = 0 }; };

template <Kind K, int S> struct Is { enum { kind = K, size = S }; };
template <class T> struct Scalar : Is<__is_enum(T) ? integer : opaque, Size<T>::is> {};
#define TREPL_IS(T, K, S) template <> struct Scalar<T> : Is<K, S> {};
#define TREPL_FAMILY(T, name, K)                                              \
  TREPL_IS(T, K, sizeof(T))                                                   \
  TREPL_IS(name##1, K, sizeof(T)) TREPL_IS(name##2, K, sizeof(T))             \
  TREPL_IS(name##3, K, sizeof(T)) TREPL_IS(name##4, K, sizeof(T))
TREPL_IS(void, nothing, 1) TREPL_IS(bool, boolean, 1) TREPL_IS(char, character, 1)
TREPL_IS(dim3, natural, 4)
TREPL_IS(__half, real16, 2) TREPL_IS(__half2, real16, 2)
TREPL_IS(__nv_bfloat16, bfloat, 2) TREPL_IS(__nv_bfloat162, bfloat, 2)
TREPL_FAMILY(signed char, char, integer) TREPL_FAMILY(unsigned char, uchar, natural)
TREPL_FAMILY(short, short, integer) TREPL_FAMILY(unsigned short, ushort, natural)
TREPL_FAMILY(int, int, integer) TREPL_FAMILY(unsigned, uint, natural)
TREPL_FAMILY(long, long, integer) TREPL_FAMILY(unsigned long, ulong, natural)
TREPL_FAMILY(long long, longlong, integer) TREPL_FAMILY(unsigned long long, ulonglong, natural)
TREPL_FAMILY(float, float, real) TREPL_FAMILY(double, double, real)

template <class T> struct Shape {
  typedef T Element;
  enum { pointers = 0, is_const = 0, target_size = 0, x = 0, y = 0, z = 0, w = 0 };
};
template <class T> using ShapeOf = Shape<typename Bare<T>::Is>;
template <class T> struct Shape<T*> : ShapeOf<T> {
  enum { pointers = ShapeOf<T>::pointers + 1, is_const = Bare<T>::is_const };
  enum { target_size = Size<typename Bare<T>::Is>::is };
};
template <class T, decltype(sizeof 0) N> struct Shape<T[N]> : ShapeOf<T> {
  enum { x = N, y = ShapeOf<T>::x, z = ShapeOf<T>::y, w = ShapeOf<T>::z };
};

template <class T> __host__ __device__ constexpr Type type() {
  typedef ShapeOf<T> S;
  typedef typename S::Element E;
  return {sizeof(T), alignof(T), S::pointers, S::pointers ? +S::is_const : +Bare<T>::is_const,
          S::target_size, Scalar<E>::kind, Scalar<E>::size, Size<E>::is, Structure<E>::is,
          {S::x, S::y, S::z, S::w}};
}

template <class... T> __host__ __device__ constexpr Types<sizeof...(T)> types() {
  return {sizeof...(T), {type<T>()...}};
}

template <class F> struct Parameters;
template <class... P> struct Parameters<void (*)(P...)> {
  static __host__ __device__ constexpr Types<sizeof...(P)> get() { return types<P...>(); }
};

// Of the functions of one name, a kernel is the one that returns nothing.
template <class... P> __host__ __device__ auto kernel(void (*found)(P...)) -> decltype(found);

}  // namespace trepl_probe

// Python reaches a variable through `set` and `get`, wherever it lives.
#undef __managed__
#define __managed__ __device__

#define TREPL_TYPES(number, ...) \
  extern "C" { __device__ auto trepl_types_##number = trepl_probe::types<__VA_ARGS__>(); }
#define TREPL_STRUCT(number, name) \
  template <> struct trepl_probe::Structure<::name> { enum { is = number + 1 }; };
#define TREPL_VARIABLE(number, name) \
  TREPL_TYPES(number, decltype(::name)) \
  extern "C" { __device__ auto trepl_address_##number = &::name; }
#define TREPL_POINTER(name) decltype(trepl_probe::kernel(&::name))
#define TREPL_KERNEL(number, ...)                                                                \
  extern "C" {                                                                                   \
  __device__ auto trepl_types_##number = trepl_probe::Parameters<trepl_pointer_##number>::get(); \
  __device__ trepl_pointer_##number trepl_address_##number = &::__VA_ARGS__;                     \
  }
