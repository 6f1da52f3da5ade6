// Comparing elements of any dtype as signed integers, their keys. `sorting.py` packs an `Order`.
// Include it once by itself, and then in a template for each size.

#ifndef Bits

typedef struct {
  int64_ magnitude;  // Masks a float's sign off. For an integer it masks nothing.
  int64_ infinity;   // A greater magnitude is a NaN.
  int64_ flip;       // The bits to invert: all to reverse the order, the sign's if unsigned.
  int64_ nan;        // The key of a NaN.
} Order;

#define KEY(bits) SIZED(key)(order, bits)

#else

// A float's key is its magnitude with its sign, so the two zeros are equal.
INLINE Bits SIZED(key)(Order order, Bits bits) {
  const Bits magnitude = bits & (Bits)order.magnitude;
  const Bits sign = (Bits)(bits ^ magnitude) >> (8 * sizeof(Bits) - 1);  // 0 or -1.
  const Bits key = (Bits)((magnitude ^ sign) - sign) ^ (Bits)order.flip;
  return magnitude > (Bits)order.infinity ? (Bits)order.nan : key;
}

#endif
