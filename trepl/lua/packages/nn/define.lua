--[[ Makes a class from a description. Its arithmetic is a formula in trepl/lua/nn/.

   args      the constructor's arguments, which become fields: 'name' must be a number,
             {'name', default} and {'name', like = 'earlier'} may be left out; {'name'} is anything
   unstored  if true, the arguments do not become fields
   fields    further fields, with their values
   init      (self, ...) finishes the constructor
   formula   the formula's name, if it is not the class's
   before    (self, input) runs before the formula, in the forward pass only
   undo      (self, input) gives back the input that a forward pass in place has overwritten
   upgrade   (self) updates the fields of a module that an early Torch7 saved
   repr      what follows the name in `tostring`: a format and its fields, or a function of self
]]
local bridge = require 'trepl.bridge'
local errors = require 'nn.errors'
local define = {}

-- For `?name`: by constructor, the names of its parameters, or the function that has them.
define.parameters = setmetatable({}, {__mode = 'k'})

local function cached(make)
   return setmetatable({}, {__index = function(cache, key)
      cache[key] = make(key)
      return cache[key]
   end})
end

-- By the class, which errors name, and then by the formula.
local passesOf = cached(function(className)
   return cached(function(formula)
      return bridge.import('trepl.lua.nn.passes', 'passes_of', className, formula)
   end)
end)

local function outcome(self, succeeded, ...)
   if not succeeded then errors.rethrow(self, ...) end
   return ...
end

-- Runs a pass of trepl/lua/nn/passes.py on behalf of `self`.
function define.run(self, formula, pass, ...)
   return outcome(self, pcall(passesOf[torch.type(self)][formula][pass], ...))
end
local run = define.run

-- The fields that Torch7 hands to C as integers. Programs write `k / 2` for them, and C truncates.
local INTEGER_FIELDS = {}
for name in ([[
   kT kW kH dT dW dH padT padW padH adjT adjW adjH dilationW dilationH W H owidth oheight
   index length nfeatures
]]):gmatch('%S+') do
   INTEGER_FIELDS[name] = true
end

-- The fields that can give a result the sign of their zero. Elsewhere -0, as from `-pad`, is 0.
local SIGNED = {val = true, value = true, constant_scalar = true, min_val = true, max_val = true}

-- A function from a module to the values that a formula reads.
function define.reader(formula)
   local names
   return function(self)
      names = names or run(self, formula, 'fields')
      local values = {}
      for index, name in ipairs(names) do
         local value = self[name]
         value = INTEGER_FIELDS[name] and tonumber(value) and math.modf(value) or value
         values[index] = value == 0 and not SIGNED[name] and 0 or value
      end
      return unpack(values, 1, #names)
   end
end
local reader = define.reader

local function nameOf(argument) return type(argument) == 'string' and argument or argument[1] end

local function usageOf(args)
   local names = {}
   for position, each in ipairs(args) do
      names[position] = type(each) == 'string' and each or '[' .. each[1] .. ']'
   end
   return names
end

-- The arguments as a list. As everywhere in Lua, a string that spells a number will do for one.
local function checkedArguments(self, args, ...)
   local arguments = table.pack(...)
   for index, argument in ipairs(args) do
      local value, required = arguments[index], type(argument) == 'string'
      local wanted = (required or argument.like) and 'number' or type(argument[2])
      value = wanted == 'number' and tonumber(value) or value
      arguments[index] = value
      if (required or value) and wanted ~= 'nil' and type(value) ~= wanted then
         errors.fail(self, 'expected (%s) with a %s as %s: got %s',
            table.concat(usageOf(args), ', '), wanted, nameOf(argument), errors.describe(value))
      end
   end
   return arguments
end

local function fillDefaults(self, spec)
   for _, argument in ipairs(not spec.unstored and spec.args or {}) do
      local name = nameOf(argument)
      local isSet = self[name] or self[name] == false and argument[2] == true
      if not isSet and type(argument) == 'table' then
         self[name] = argument.like and self[argument.like] or argument[2]
      end
   end
   for name, value in pairs(spec.fields or {}) do
      if self[name] == nil then self[name] = value end
   end
end

-- A class with a constructor, and no arithmetic but what it inherits. A plain name goes in `nn`.
function define.class(name, parentName, spec)
   local class = torch.class(name:find('%.') and name or 'nn.' .. name, parentName)
   local root = parentName == 'nn.Criterion' and nn.Criterion or nn.Module

   function class:__init(...)
      root.__init(self)
      local arguments = checkedArguments(self, spec.args or {}, ...)
      for index, argument in ipairs(not spec.unstored and spec.args or {}) do
         self[nameOf(argument)] = arguments[index]
      end
      fillDefaults(self, spec)
      if spec.init then spec.init(self, unpack(arguments, 1, arguments.n)) end
   end

   define.parameters[class.__init] = not spec.args and spec.init or usageOf(spec.args or {})

   function class:read(file)
      root.read(self, file)
      if spec.upgrade then spec.upgrade(self) end
      fillDefaults(self, spec)
   end

   if spec.repr then
      function class:__tostring__()
         if type(spec.repr) == 'function' then return torch.type(self) .. spec.repr(self) end
         local values = {}
         for index = 2, #spec.repr do values[index - 1] = self[spec.repr[index]] end
         return torch.type(self) .. spec.repr[1]:format(unpack(values))
      end
   end
   return class
end

-- A tensor for the gradient at each tensor of the input; none if the user has removed the field.
local function gradInputFor(self, input)
   if self.gradInput and torch.type(input) == 'table' then
      local buffers = torch.type(self.gradInput) == 'table' and self.gradInput or {}
      for index = 1, math.max(#input, #buffers) do
         local tensor, buffer = input[index], buffers[index]
         local fits = torch.type(buffer) == torch.type(tensor)
         buffers[index] = torch.isTensor(tensor) and (fits and buffer or tensor.new()) or nil
      end
      self.gradInput = buffers
   elseif torch.type(self.gradInput) == 'table' and torch.isTensor(input) then
      self.gradInput = input.new()
   end
   return self.gradInput
end

local function hasInplaceArg(spec)
   for _, argument in ipairs(spec.args or {}) do
      if nameOf(argument) == 'inplace' then return true end
   end
   return false
end

function define.layer(name, spec)
   local class, formula = define.class(name, 'nn.Module', spec), spec.formula or name
   local valuesOf, mayOverwrite = reader(formula), hasInplaceArg(spec)

   function class:updateOutput(input)
      if spec.before and torch.isTensor(input) then spec.before(self, input) end
      self.output = run(self, formula, 'forward', self.output, mayOverwrite and self.inplace, input,
         valuesOf(self))
      return self.output
   end

   local function updateGradInput(self, input, gradOutput)
      if spec.undo and self.inplace then input = spec.undo(self, input) end
      if gradInputFor(self, input) then
         run(self, formula, 'backward', self.gradInput, nil, nil, 1, input, gradOutput,
            valuesOf(self))
      end
      return self.gradInput
   end

   local function accGradParameters(self, input, gradOutput, scale)
      if self.gradWeight or self.gradBias then
         run(self, formula, 'backward', nil, self.gradWeight, self.gradBias, scale or 1, input,
            gradOutput, valuesOf(self))
      end
   end
   class.updateGradInput, class.accGradParameters = updateGradInput, accGradParameters

   -- One run of the formula serves both halves of `backward`, unless the user has replaced one.
   function class:_backwardAtOnce(input, gradOutput, scale)
      local intact = self.updateGradInput == updateGradInput
         and self.accGradParameters == accGradParameters
      if not (intact and self.gradWeight) then return false end
      run(self, formula, 'backward', gradInputFor(self, input), self.gradWeight, self.gradBias,
         scale, input, gradOutput, valuesOf(self))
      return true
   end

   -- The gradients are complete before any is added, so shared weights need no special case.
   class.sharedAccUpdateGradParameters = nn.Module.defaultAccUpdateGradParameters
   return class
end

function define.criterion(name, spec)
   local class, valuesOf = define.class(name, 'nn.Criterion', spec), reader(name)

   function class:updateOutput(input, target)
      local loss, totalWeight =
         run(self, name, 'loss', self.gradInput, input, target, valuesOf(self))
      self.output = loss
      if totalWeight then return loss, totalWeight end
      return loss
   end

   function class:updateGradInput(input, target)
      run(self, name, 'lossGradient', gradInputFor(self, input), input, target, valuesOf(self))
      return self.gradInput
   end
   return class
end

-- Methods that set a field, to a fixed value or else to their argument, and return the module.
function define.setters(class, setters)
   for method, setter in pairs(setters) do
      class[method] = function(self, value)
         if setter[2] ~= nil then value = setter[2] end
         self[setter[1]] = value
         return self
      end
   end
end

define.ROUNDING = {ceil = {'ceil_mode', true}, floor = {'ceil_mode', false}}

-- The sizes that a constructor was given one by one, or as a storage.
function define.sizes(self, ...)
   if torch.isStorage((...)) then return torch.LongStorage((...):totable()) end
   for index = 1, math.max(select('#', ...), 1) do
      local size = select(index, ...)
      if not tonumber(size) then
         errors.fail(self, 'expected sizes: got %s', errors.describe(size))
      end
   end
   return torch.LongStorage{...}
end

return define
