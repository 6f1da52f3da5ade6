-- Torch7's `image`. Its functions are in trepl/lua/libraries/image/.
local raise = require('trepl.traceback').raise

image = require('trepl.bridge').import('trepl.lua.libraries.image', 'FUNCTIONS')

local pyramid = image.gaussianpyramid

-- It may be given the table to fill.
function image.gaussianpyramid(result, ...)
   if type(result) ~= 'table' then return pyramid(result, ...) end
   for position, level in ipairs(pyramid(...)) do
      result[position] = result[position] and result[position]:resizeAs(level):copy(level) or level
   end
   return result
end

for _, name in ipairs{'lena', 'fabio'} do
   image[name] = function()
      raise(name .. ': trepl comes with no sample pictures; read one of yours with image.load(path)')
   end
end

-- There are no windows, but a notebook can show the picture.
function image.display(input, _, min, max)
   if not rawget(_G, 'itorch') then
      raise('display: trepl opens no windows; use image.save(path, image.toDisplayTensor(images))')
   end
   local options = {input = input, min = min, max = max}
   if type(input) == 'table' and input.image then
      for key, value in pairs(input) do options[key] = value end
      options.input = input.image
   end
   itorch.image(image.toDisplayTensor(options), {min = 0, max = 1})
end

return image
