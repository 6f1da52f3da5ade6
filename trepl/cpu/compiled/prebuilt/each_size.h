// Includes the file TEMPLATE once for each size of element, for kernels that see only bits.
// There `Bits` is the signed integer of that size, and SIZED(name) is name_1, name_2 and so on.

#define Bits int8_
#define SIZED(name) name##_1
#include TEMPLATE
#undef Bits
#undef SIZED

#define Bits int16_
#define SIZED(name) name##_2
#include TEMPLATE
#undef Bits
#undef SIZED

#define Bits int32_
#define SIZED(name) name##_4
#include TEMPLATE
#undef Bits
#undef SIZED

#define Bits int64_
#define SIZED(name) name##_8
#include TEMPLATE
