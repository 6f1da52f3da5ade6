-- A script's options and arguments.
local raise = require('trepl.traceback').raise

local CmdLine = torch.class('torch.CmdLine')

local function nameOf(entry) return (entry.key:gsub('^%-+', '')) end

local function labelOf(entry)
   return entry.default == nil and '<' .. nameOf(entry) .. '>' or entry.key
end

function CmdLine:__init(argseparator, keyseparator)
   self.argseparator, self.keyseparator = argseparator or ',', keyseparator or '='
   self.options, self.arguments, self.helplines = {}, {}, {}
end

function CmdLine:text(line) table.insert(self.helplines, line or '') end

function CmdLine:option(key, default, help, kind)
   if default == nil or type(default) ~= (kind or type(default)) then
      raise(('option: %s needs a default%s'):format(key, kind and ' that is a ' .. kind or ''))
   end
   self.options[key] = {key = key, default = default, help = help, type = type(default)}
   table.insert(self.helplines, self.options[key])
end

function CmdLine:argument(key, help, kind)
   local argument = {key = key, help = help, type = kind}
   table.insert(self.arguments, argument)
   table.insert(self.helplines, argument)
end

function CmdLine:default()
   local params = {}
   for _, option in pairs(self.options) do params[nameOf(option)] = option.default end
   return params
end

function CmdLine:help(words)
   local usage, width = {'Usage:'}, 0
   usage[2] = words and words[0]
   table.insert(usage, '[options]')
   for _, argument in ipairs(self.arguments) do table.insert(usage, labelOf(argument)) end
   io.write(table.concat(usage, ' '), '\n')
   for _, line in ipairs(self.helplines) do
      if type(line) == 'table' then width = math.max(width, #labelOf(line)) end
   end
   for _, line in ipairs(self.helplines) do
      if type(line) == 'table' then
         line = '  ' .. labelOf(line) .. (' '):rep(width - #labelOf(line))
            .. (line.help and ' ' .. line.help or '')
            .. (line.default == nil and '' or ' [' .. tostring(line.default) .. ']')
      end
      io.write(line, '\n')
   end
end

function CmdLine:error(message)
   io.stderr:write(message, '\n')
   self:help()
   os.exit(1)
end

function CmdLine:parse(words)
   words = words or arg or {}
   local params, position, given = self:default(), 0, 0
   local function take()
      position = position + 1
      return words[position]
   end
   local function store(entry, word)
      if word == nil then self:error('missing value for option ' .. entry.key) end
      params[nameOf(entry)] = entry.type ~= 'number' and word or tonumber(word)
         or self:error(('%s expects a number: got %s'):format(entry.key, word))
   end
   for word in take do
      local option = self.options[word]
      if word == '-h' or word == '-help' or word == '--help' then
         self:help(words)
         os.exit(0)
      elseif option and option.type == 'boolean' then
         params[nameOf(option)] = not option.default
      elseif option then
         store(option, take())
      else
         given = given + 1
         store(self.arguments[given] or self:error('invalid argument: ' .. word), word)
      end
   end
   if given < #self.arguments then self:error('not enough arguments') end
   return params
end

-- A name for a run: its arguments, then the options that are not at their defaults.
-- `ignore[name]` leaves one out if true, and puts it in if false.
function CmdLine:string(prefix, params, ignore)
   ignore = ignore or {}
   local function setting(name)
      local value = ({[true] = 't', [false] = 'f'})[params[name]] or params[name]
      return name .. self.keyseparator .. value
   end
   local parts, changed = {prefix}, {}
   for _, argument in ipairs(self.arguments) do
      local name = nameOf(argument)
      if params[name] ~= nil and not ignore[name] then table.insert(parts, setting(name)) end
   end
   for _, option in pairs(self.options) do
      local name = nameOf(option)
      local wanted = ignore[name] == false or (not ignore[name] and params[name] ~= option.default)
      if wanted and params[name] ~= nil then table.insert(changed, setting(name)) end
   end
   table.sort(changed)
   for _, each in ipairs(changed) do table.insert(parts, each) end
   return table.concat(parts, self.argseparator)
end

function CmdLine:silent() self.silentio = true end

function CmdLine:addTime(name, format)
   self.dateformat = (format or '%Y-%m-%d %H:%M:%S') .. (name and '[' .. name .. ']: ' or '')
end

local unloggedPrint

-- From now on `print` also writes to the file.
function CmdLine:log(file, params)
   file = io.type(file) == 'file' and file or assert(io.open(file, 'w'))
   unloggedPrint = unloggedPrint or print
   function print(...)
      if not self.silentio then unloggedPrint(...) end
      if self.dateformat then file:write(os.date(self.dateformat), ' ') end
      for position = 1, select('#', ...) do file:write(tostring((select(position, ...))), ' ') end
      file:write('\n')
      file:flush()
   end
   print('[program started on ' .. os.date() .. ']')
   print('[command line arguments]')
   for name, value in pairs(params or {}) do print(name, value) end
   print('[----------------------]')
end
