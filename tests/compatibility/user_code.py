"""A user's own classes and functions. The fixtures name them, so they keep this module and name."""

from trepl.nn import functional as F

import trepl as torch
from trepl import nn


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.second = nn.Linear(3, 3), nn.Linear(3, 3)
        self.second.weight = self.first.weight
        self.scale, self.shift = nn.Parameter(torch.rand(3)), nn.Buffer(torch.rand(3))
        self.register_buffer("mask", torch.rand(3), persistent=False)
        self.functions = [F.gelu, torch.tanh, torch.Tensor.exp, torch.special.expit, F.softsign]
        self.bound_method, self.dtype = torch.rand(3).mul, torch.float64

    def forward(self, input):
        output = self.second(self.first(input)) * self.scale + self.shift * self.mask
        for function in self.functions:
            output = function(output)
        return self.bound_method(output).to(self.dtype)


class Symmetric(nn.Module):
    def forward(self, weight):
        return weight.triu() + weight.triu(1).T


class Square(torch.autograd.Function):
    @staticmethod
    def forward(ctx, input):
        ctx.save_for_backward(input)
        return input * input

    @staticmethod
    def backward(ctx, grad):
        return 2 * grad * ctx.saved_tensors[0]


class Squares(torch.utils.data.Dataset):
    def __len__(self):
        return 4

    def __getitem__(self, index):
        return range(4)[index] ** 2


class Countdown(torch.utils.data.IterableDataset):
    def __iter__(self):
        return iter([3, 2, 1])


@torch.fuse
def swish(input):
    return input * input.sigmoid()


def decay(epoch):
    return 0.9**epoch


def double_input(module, args, kwargs):
    return (args[0] * 2,), kwargs


def negate_output(module, args, output):
    return -output


def halve_gradients(module, gradients, *_):
    return tuple(each / 2 for each in gradients)


def ignore(*_):
    pass
