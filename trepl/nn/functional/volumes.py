"""The three-dimensional forms of pooling and of transposed convolution."""

from trepl.nn.functional.convolution import _transposed_convolution
from trepl.nn.functional.pooling import _adaptive_avg_pool, _avg_pool, _max_pool

adaptive_avg_pool3d = _adaptive_avg_pool(3)
avg_pool3d = _avg_pool(3)
conv_transpose3d = _transposed_convolution(3)
max_pool3d = _max_pool(3)
