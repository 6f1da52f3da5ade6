// A strided loop cut into tiles. native/c/tiling.c plans it, and prebuilt/interpreter.c runs it.

#include <stdint.h>

#define TILE_SIZE 2048  // The most elements in a tile that goes through registers.
#define WIDE_ROW 32     // From this width on, what is constant along a row is computed once for it.

// How often an operand's value changes.
enum { UNIFORM, PER_ROW, PER_ELEMENT };

// Some consecutive dimensions of the loop.
typedef struct {
  int64_t first, end;
  int64_t tiles, tile_size;
  uint64_t contiguous;  // A bit for each operand whose part of a tile lies in memory as one run.
} Dims;

// A map keeps all dimensions. A reduction has the reduced ones inside, unless it runs `across`.
// What one tile of outputs reduces is cut into `parts`, and a task is `units` of those.
typedef struct {
  Dims all, kept, reduced;
  int64_t operands, across, outputs;
  int64_t parts, tiles_in_part, units;
  int64_t numbers[];  // The sizes, the extents of a whole tile, and each operand's strides.
} Tiling;

#define SIZES(tiling) ((tiling)->numbers)
#define EXTENTS(tiling) ((tiling)->numbers + (tiling)->all.end)
#define STRIDES(tiling, operand) ((tiling)->numbers + ((operand) + 2) * (tiling)->all.end)
