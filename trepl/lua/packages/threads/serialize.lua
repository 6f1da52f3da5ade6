-- The default: a worker gets copies of tensors.
local messages = require 'threads.messages'

return {save = function(value) return messages.save(value, false) end, load = messages.load}
