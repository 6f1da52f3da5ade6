from trepl.engine.functions import clamp_min


def relu(x, inplace=False):
    return x.clamp_min(0)


def linear(x, w, b=None):
    return x @ w.T + b
