-- iTorch's output for notebooks. A notebook has it as a global, without `require`.
local notebook = require('trepl.bridge').import('trepl.lua.libraries.notebook', 'FUNCTIONS')

itorch = {html = notebook.html, svg = notebook.svg, audio = notebook.audio, video = notebook.video}

-- Shows an image, a batch or a table of images, or a file. `options` are those of
-- image.toDisplayTensor, such as {nrow = 8, padding = 2, min = 0, max = 1}.
function itorch.image(images, options)
   if type(images) == 'string' and images:lower():find('%.svg$') then
      notebook.svg(images)
      return
   end
   local image = require 'image'
   local arguments = {input = type(images) == 'string' and image.load(images, 3) or images}
   for name, value in pairs(options or {padding = 2}) do arguments[name] = value end
   notebook.image(image.toDisplayTensor(arguments))
end

function itorch.lena() return itorch.image(require('image').lena()) end

-- Its first use loads matplotlib.
itorch.Plot = setmetatable({}, {
   __call = function() return require 'itorch.Plot'() end,
   __index = function(_, name) return require('itorch.Plot')[name] end,
})

return itorch
