from trepl.display.docstrings import fit_docstring

WIDE = """\
Weigh each element of the input, and add them
up along a dimension.

Args:
    input: the elements, of any size and of any dtype.
    weight (Tensor, optional): one number for each
        element: by default, ones.
    dim: short.

Returns:
    A tensor with one dimension fewer than the input
    has.

Shape:
    - Input: any number of dimensions, even none.

Examples:
    >>> weigh(torch.ones(3), torch.ones(3), dim=0).item()
    3.0 and a long line of output that stays as it is

In short:

    result = sum(weight[i] * input[i] for i in range(n))"""
NARROW = """\
Weigh each element of the input, and add
them up along a dimension.

ARGS:
    input: the elements, of any size and
        of any dtype.
    weight (Tensor, optional): one
        number for each element: by
        default, ones.
    dim: short.

RETURNS:
    A tensor with one dimension fewer
    than the input has.

SHAPE:
    - Input: any number of dimensions,
      even none.

EXAMPLES:
    >>> weigh(torch.ones(3), torch.ones(3), dim=0).item()
    3.0 and a long line of output that stays as it is

IN SHORT:

    result = sum(weight[i] * input[i] for i in range(n))"""


def test_prose_and_lists_are_filled_again_but_not_code():
    assert fit_docstring(WIDE, 40, str.upper) == NARROW


def test_what_fits_stays_as_it_is():
    assert fit_docstring(WIDE, 80) == WIDE
