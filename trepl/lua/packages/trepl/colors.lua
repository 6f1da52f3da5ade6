-- The terminal's escape codes, by the names that `th` gives them.
local colors = {}

for code, name in pairs{
   [0] = 'none', 'bright', 'dim', [4] = 'underline', [5] = 'blink', [7] = 'reverse', [8] = 'hidden',
} do
   colors[name] = ('\27[%dm'):format(code)
end

for code, name in ipairs{'Black', 'Red', 'Green', 'Yellow', 'Blue', 'Magenta', 'Cyan', 'White'} do
   colors[name:lower()] = ('\27[0;%dm'):format(29 + code)
   colors[name] = ('\27[1;%dm'):format(29 + code)
   colors['_' .. name:lower()] = ('\27[%dm'):format(39 + code)
end

return colors
