-- Every function that compiles source, made to rewrite it first.
local rewrite = require 'trepl.lua52.rewrite'
local error, pcall, setfenv, tostring, type = error, pcall, setfenv, tostring, type
local compile, plainLoadfile, open, stdin = loadstring, loadfile, io.open, io.stdin
local concat, package = table.concat, package

-- The source is compiled with its `#` first, so that a syntax error quotes what the user wrote.
local function loadSource(source, name, mode, environment)
   local chunk, problem = compile(source, name, mode)
   if source:sub(1, 1) ~= '\27' then -- Bytecode starts with an escape.
      if not chunk and not problem:find("near '<eof>'$") then
         source = rewrite.statements(source)
         chunk, problem = compile(source, name, mode)
      end
      local rewritten = chunk and rewrite.lengths(source) or source
      if rewritten ~= source then chunk, problem = compile(rewritten, name, mode) end
   end
   if not chunk then return nil, problem end
   return type(environment) == 'table' and setfenv(chunk, environment) or chunk
end

local function readAll(reader)
   local pieces = {}
   for piece in function() return reader() end do
      if piece == '' then break end
      if type(piece) ~= 'string' and type(piece) ~= 'number' then
         error('reader function must return a string', 0)
      end
      pieces[#pieces + 1] = piece
   end
   return concat(pieces)
end

function load(source, name, ...)
   if type(source) == 'function' then
      local succeeded, text = pcall(readAll, source)
      if not succeeded then return nil, text end
      return loadSource(text, name or '=(load)', ...)
   end
   if getmetatable(source) == 'buffer' then source = tostring(source) end
   if type(source) ~= 'string' then return compile(source, name, ...) end
   return loadSource(source, name or source, ...)
end
loadstring = load

local function loadFile(path, ...)
   local file = path == nil and stdin or type(path) == 'string' and open(path, 'rb')
   local source = file and file:read('*a')
   if file and path then file:close() end
   if not source then return plainLoadfile(path) end -- It says what is wrong.
   return loadSource(source:gsub('^#', '--'), path and '@' .. path or '=stdin', ...)
end
loadfile = loadFile

local function pass(...) return ... end

function dofile(path)
   local chunk, problem = loadFile(path)
   if not chunk then error(problem, 0) end
   return pass(chunk()) -- A tail call would give the chunk the name `dofile` in a traceback.
end

-- The searcher of `package.path`, for `require`.
return function(name)
   local stem, tried = name:gsub('%.', package.config:sub(1, 1)), {}
   for template in package.path:gmatch('[^;]+') do
      local path = template:gsub('%?', function() return stem end)
      local file = open(path)
      if file then
         file:close()
         local chunk, problem = loadFile(path)
         if chunk then return chunk end
         error(("error loading module '%s' from file '%s':\n\t%s"):format(name, path, problem), 0)
      end
      tried[#tried + 1] = ("\n\tno file '%s'"):format(path)
   end
   return concat(tried)
end
