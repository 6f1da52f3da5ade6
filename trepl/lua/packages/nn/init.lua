nn = {}

require 'nn.utils'
require 'nn.Module'
require 'nn.Criterion'
require 'nn.containers'
require 'nn.branches'
require 'nn.wrappers'
require 'nn.tables'
require 'nn.activations'
require 'nn.regularisers'
require 'nn.shapes'
require 'nn.weighted'
require 'nn.spatial'
require 'nn.connections'
require 'nn.volumetric'
require 'nn.composites'
require 'nn.criteria'
require 'nn.StochasticGradient'
require 'nn.Jacobian'

return nn
