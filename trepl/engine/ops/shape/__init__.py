"""Shape and layout: `view`, `transpose`, `cat`, `split`, `flip`, `repeat`, `size`, `resize_`..."""
