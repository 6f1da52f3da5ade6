// Copying a strided block of elements of 1, 2, 4 or 8 bytes. Follows types.h.

#include <stdint.h>
#ifdef __AVX512BW__
// The builtins behind _mm512_maskz_loadu_epi8 and its store: <immintrin.h> is slow to compile.
typedef char Bytes __attribute__((vector_size(64), aligned(1), may_alias));
#ifdef __clang__
typedef char MaskedBytes __attribute__((vector_size(64)));
#else
typedef char MaskedBytes;
#endif

// Both take 1 to 64 bytes.
INLINE Bytes load_bytes(const char *from, int64_t count) {
  const uint64_ mask = ~0ULL >> (64 - count);
  return __builtin_ia32_loaddquqi512_mask((const MaskedBytes *)from, (Bytes){0}, mask);
}

INLINE void store_bytes(char *to, Bytes bytes, int64_t count) {
  __builtin_ia32_storedquqi512_mask((MaskedBytes *)to, bytes, ~0ULL >> (64 - count));
}
#endif

// The ranges are the same, or do not overlap.
INLINE void copy_bytes(char *to, const char *from, int64_t count) {
#ifdef __AVX512BW__
  if (count <= 512) {
    for (; count > 64; to += 64, from += 64, count -= 64)
      store_bytes(to, load_bytes(from, 64), 64);
    store_bytes(to, load_bytes(from, count), count);
    return;
  }
#endif
  __builtin_memmove(to, from, count);
}

// Writes zeros after the copy, up to `padded` bytes or the next multiple of 64.
INLINE void copy_padded(char *to, const char *from, int64_t count, int64_t padded) {
#ifdef __AVX512BW__
  for (int64_t done = 0; done < padded; done += 64) {
    const int64_t left = count - done;
    *(Bytes *)(to + done) = left > 0 ? load_bytes(from + done, left < 64 ? left : 64) : (Bytes){0};
  }
#else
  __builtin_memcpy(to, from, count);
  __builtin_memset(to + count, 0, 128);
#endif
}

// Strides count elements.
void copy_block(int size, int dims, const int64_t *extents, char *to, const int64_t *to_strides,
                const char *from, const int64_t *from_strides);
