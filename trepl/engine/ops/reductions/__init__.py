"""Operations along a dimension: `sum`, `max`, `var`, `cumsum`, `softmax`, `sort`, `unique`..."""
