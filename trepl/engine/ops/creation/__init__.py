"""Making and filling tensors: `zeros`, `arange`, `rand`, `meshgrid`, `clone`, `fill_`, `to`..."""
