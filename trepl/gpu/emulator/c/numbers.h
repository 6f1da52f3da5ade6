// Floats as bits, and the 16-bit formats. There are no branches, so that loops of these vectorise.

#pragma once

#include "interpreter.h"

#define REINTERPRET(name, To, From) \
  INLINE To name(From x) { return (union { From from; To to; }){x}.to; }
REINTERPRET(f32_bits, u32, f32)
REINTERPRET(f64_bits, u64, f64)
REINTERPRET(as_f32, f32, u32)
REINTERPRET(as_f64, f64, u64)

// The one NaN that a card's arithmetic gives, below 64 bits.
enum { NAN_32 = 0x7fffffff, NAN_16 = 0x7fff };

INLINE f32 canonical(f32 x) { return x == x ? x : as_f32(NAN_32); }

INLINE f32 flushed(f32 x) {
  return as_f32(f32_bits(x) & (f32_bits(x) & 0x7f800000 ? ~0u : 0x80000000));
}

INLINE f32 from_bf16(u32 x) { return as_f32(x << 16); }

INLINE u32 to_bf16(f32 x) {
  u32 bits = f32_bits(x);
  return x == x ? (bits + 0x7fff + (bits >> 16 & 1)) >> 16 : NAN_16;
}

INLINE f32 from_f16(u32 x) {
  s32 size = x & 0x7fff;
  u32 normal = (size << 13) + (size >= 0x7c00 ? 224 << 23 : 112 << 23);
  u32 subnormal = f32_bits((f32)size * 0x1p-24f);
  return as_f32((size < 0x400 ? subnormal : normal) | (x & 0x8000) << 16);
}

INLINE u32 to_f16(f32 x) {
  s32 size = f32_bits(x) & 0x7fffffff;
  u32 normal = ((u32)size - (112 << 23) + 0xfff + (size >> 13 & 1)) >> 13;
  u32 subnormal = f32_bits(as_f32(size) + 0.5f) - f32_bits(0.5f);  // The sum does the rounding.
  u32 finite = size < 113 << 23 ? subnormal : normal;
  u32 rounded = (size >= 143 << 23 ? 0x7c00 : finite) | (f32_bits(x) >> 16 & 0x8000);
  return size > 0x7f800000 ? NAN_16 : rounded;
}
