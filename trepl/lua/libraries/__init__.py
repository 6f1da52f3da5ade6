"""The Python halves of Torch7's packages beyond `torch` and `nn`. Each loads at its `require`."""
