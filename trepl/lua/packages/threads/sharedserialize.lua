-- A worker gets the very same tensors and storages.
local messages = require 'threads.messages'

return {save = function(value) return messages.save(value, true) end, load = messages.load}
