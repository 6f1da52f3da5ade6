-- Every layer of nn runs on the CUDA types as it is.
require 'cutorch'
require 'nn'
require 'nn.DataParallelTable'
