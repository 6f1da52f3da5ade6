"""Operations along a dimension: sums, scans, sorts and searches."""
