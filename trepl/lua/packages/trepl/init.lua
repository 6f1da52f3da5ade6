-- As in Torch7, `require 'trepl'` gives a script the prompt's `print`.
local show = require 'trepl.show'

function print(...) io.stdout:write(show.text(...)) end
