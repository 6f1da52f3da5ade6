-- Torch7's unit tests. An assertion that fails is noted, and its test goes on.
local traceback = require 'trepl.traceback'

local Tester = torch.class('torch.Tester')
local LINE_WIDTH, ROUNDING = 80, 1e-16

function torch.TestSuite()
   local tests = {}
   return setmetatable({__tests = tests}, {
      __index = tests,
      __newindex = function(_, name, test)
         if tests[name] then traceback.raise(('TestSuite: %s is defined twice'):format(name)) end
         tests[name] = test
      end,
   })
end

function Tester:__init()
   self.tests, self.disabled, self.errors = {}, {}, {}
   self.countasserts, self.failures = 0, 0
end

function Tester:add(test, name)
   if type(test) == 'table' then
      for key, each in pairs(test.__tests or test) do self:add(each, key) end
      return self
   end
   name = name or 'unknown'
   if type(test) ~= 'function' or self.tests[name] then
      traceback.raise(('add: expected a function with a new name: got %s'):format(name))
   end
   local holder = (name == '_setUp' or name == '_tearDown') and self or self.tests
   holder[name] = test
   return self
end

local function listOf(names) return type(names) == 'string' and {names} or names end

function Tester:disable(names)
   for _, name in ipairs(listOf(names)) do self.disabled[name] = true end
   return self
end

function Tester:setEarlyAbort(value) self.earlyAbort = value end
function Tester:setRethrowErrors(value) self.rethrowErrors = value end
function Tester:setSummaryOnly(value) self.summaryOnly = value end

-- Assertions. After its own arguments each takes a tolerance and a message, in either order.

local function option(kind, ...)
   for _, value in pairs{...} do
      if type(value) == kind then return value end
   end
end

local function record(self, holds, rule, ...)
   self.countasserts = self.countasserts + 1
   if not holds then
      local message = option('string', ...)
      self.failures = self.failures + 1
      table.insert(self.errors, ('%s\n%s'):format(self.current or 'outside any test',
         traceback.located((message and message .. ': ' or '') .. rule)))
   end
   return not not holds
end

local function areClose(one, other, tolerance, seen)
   if torch.type(one) ~= torch.type(other) then return false end
   if type(one) == 'number' then return one == other or math.abs(one - other) <= tolerance end
   if torch.isStorage(one) then return areClose(one:totable(), other:totable(), tolerance, seen) end
   if torch.isTensor(one) then
      return one:isSameSizeAs(other)
         and (one:equal(other) or (one:double() - other:double()):abs():max() <= tolerance)
   end
   if type(one) ~= 'table' then return one == other end
   if seen[one] == other then return true end
   seen[one] = other
   for key, item in pairs(one) do
      if not areClose(item, other[key], tolerance, seen) then return false end
   end
   for key in pairs(other) do
      if one[key] == nil then return false end
   end
   return true
end

local function brief(value)
   return (torch.isTensor(value) or torch.isStorage(value)) and torch.type(value) or tostring(value)
end

-- The name that asserts equality, the one that asserts inequality, and their default tolerance.
for _, row in ipairs{
   {'eq', 'ne', 0},
   {'assertGeneralEq', 'assertGeneralNe', 0},
   {'assertTableEq', 'assertTableNe', 0},
   {'assertTensorEq', 'assertTensorNe', ROUNDING},
   {'assertalmosteq', nil, ROUNDING},
} do
   for wanted, name in pairs{[true] = row[1], [false] = row[2]} do
      Tester[name] = function(self, one, other, ...)
         local tolerance = option('number', ...) or row[3]
         local rule = ('expected %s and %s to differ by %s %g'):format(brief(one), brief(other),
            wanted and 'at most' or 'more than', tolerance)
         return record(self, areClose(one, other, tolerance, {}) == wanted, rule, ...)
      end
   end
end

for suffix, sign in pairs{eq = '==', ne = '~=', lt = '<', le = '<=', gt = '>', ge = '>='} do
   local compare = loadstring(('local a, b = ... return a %s b'):format(sign))
   Tester['assert' .. suffix] = function(self, one, other, ...)
      local rule = ('expected %s %s %s'):format(brief(one), sign, brief(other))
      return record(self, compare(one, other), rule, ...)
   end
end

function Tester:assert(condition, ...) return record(self, condition, 'expected true', ...) end

function Tester:assertError(work, ...)
   return record(self, not pcall(work), 'expected an error', ...)
end

function Tester:assertNoError(work, ...)
   local succeeded, problem = pcall(work)
   return record(self, succeeded, 'expected no error: got ' .. tostring(problem), ...)
end

for suffix, fits in pairs{
   Msg = function(problem, text) return problem == text end,
   Pattern = function(problem, pattern) return tostring(problem):find(pattern) end,
   Obj = function(problem, test) return test(problem) end,
} do
   Tester['assertError' .. suffix] = function(self, work, wanted, ...)
      local succeeded, problem = pcall(work)
      local rule = 'expected a certain error: got ' .. (succeeded and 'none' or tostring(problem))
      return record(self, not succeeded and fits(problem, wanted), rule, ...)
   end
end

-- Running.

local function chosen(self, patterns)
   local names, isChosen = {}, {}
   for _, pattern in ipairs(listOf(patterns) or {''}) do
      local found = false
      for name in pairs(self.tests) do
         if tostring(name):find(pattern) then isChosen[name], found = true, true end
      end
      if not found then traceback.raise(("run: no test matches '%s'"):format(pattern)) end
   end
   for name in pairs(isChosen) do table.insert(names, name) end
   table.sort(names)
   return names
end

local function runTest(self, name)
   if self.disabled[name] then return 'SKIP' end
   local function test()
      if self._setUp then self._setUp(name) end
      self.tests[name]()
   end
   local before = self.failures
   self.current = name
   local succeeded, report = xpcall(test, function(problem)
      return (traceback.report(problem, test))
   end)
   if self._tearDown then self._tearDown(name) end
   if succeeded then return self.failures == before and 'PASS' or 'FAIL' end
   if self.rethrowErrors then error(report, 0) end
   table.insert(self.errors, name .. '\n' .. report)
   return 'ERROR'
end

local function counted(count, noun) return count .. ' ' .. noun .. (count == 1 and '' or 's') end

function Tester:run(patterns)
   local names = chosen(self, patterns)
   self.errors, self.countasserts, self.failures = {}, 0, 0
   io.write('Running ', counted(#names, 'test'), '\n')
   for position, name in ipairs(names) do
      local label, verdict = ('%d/%d %s '):format(position, #names, name), runTest(self, name)
      io.write(label, ('.'):rep(LINE_WIDTH - #label - #verdict - 3), ' [', verdict, ']\n')
      if self.earlyAbort and #self.errors > 0 then break end
   end
   io.write(('Completed %s in %s with %s and %s\n'):format(counted(self.countasserts, 'assert'),
      counted(#names, 'test'), counted(self.failures, 'failure'),
      counted(#self.errors - self.failures, 'error')))
   for _, report in ipairs(self.summaryOnly and {} or self.errors) do
      io.write(('-'):rep(LINE_WIDTH), '\n', report, '\n')
   end
   if #self.errors > 0 then error('An error was found while running tests!', 0) end
   return 0
end
