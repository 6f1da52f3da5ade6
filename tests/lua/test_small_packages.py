"""The helpers that Torch7's projects take from `cunn`, `cutorch`, `xlua`, `sys` and `trepl`."""


def test_a_data_parallel_table_runs_its_module_and_has_cunns_layout(lua):
    assert lua("""require 'cunn'
        local layer, x = nn.Linear(2, 1), torch.randn(4, 2)
        local net = nn.DataParallelTable(1, true):add(layer, {1, 2}):threads(print)
        net.impl = torch.factory('nn.DataParallelTable.Basic')()
        local file = torch.MemoryFile()
        net:write(file)
        return net:clone():forward(x):equal(layer:forward(x)), file:seek(1):readObject()""") == (
        (True, [1, 2])
    )


def test_a_class_may_store_itself_with_underscored_methods(lua):
    assert lua("""local Box = torch.class('Box')
        function Box:__write(file) file:writeInt(self.n) end
        function Box:__read(file) self.twice = 2 * file:readInt() end
        local box = _G.Box()
        box.n = 4
        return torch.deserialize(torch.serialize(box))""") == {"twice": 8}


def test_host_tensors_and_streams(lua):
    assert lua("""require 'cutorch'
        local host = cutorch.createCudaHostTensor(2, 1):fill(3)
        cutorch.reserveStreams(1)
        cutorch.setStream(1)
        local copy = torch.CudaTensor(2):copyAsync(host)
        cutorch.streamWaitFor(0, {1})
        return host:type(), copy:totable(), cutorch.getStream()""") == (
        ("torch.FloatTensor", [3, 3], 1)
    )
    assert "there is no stream 2" in lua.fails("cutorch.setStream(2)")


def test_arguments_are_unpacked_by_position_or_by_name(lua):
    lua("""function f(...)
        return select(2, xlua.unpack({...}, 'f', 'help', {arg = 'a', req = true},
           {arg = 'b', defaulta = 'a'}, {arg = 'c', default = true})) end""")
    assert lua("return f(1)") == (1, 1, True)
    assert lua("return f{a = 1, b = 2, c = false}") == (1, 2, False)
    assert lua.fails("f{b = 2}") == "f: missing argument a"


def test_colours_optional_packages_and_the_calling_file(lua, tmp_path):
    assert lua("return require('trepl.colorize').blue('x')") == "\x1b[0;34mx\x1b[0m"
    assert lua("return xlua.require('absent'), xlua.require('sys') == sys") == (False, True)
    (tmp_path / "a.lua").write_text("return {sys.fpath()}")
    assert lua("return dofile(file)", file=str(tmp_path / "a.lua")) == [str(tmp_path), "a.lua"]


def test_cutorchs_own_conventions(lua):
    lua("require 'cutorch'; x = torch.CudaTensor()")
    assert lua("return x:getDevice(), x:resize(2000):getDevice(), x:storage():getDevice()") == (
        (0, 1, 1)
    )
    setup = "torch.multinomialAliasSetup(torch.CudaTensor{0, 1})"
    assert lua(f"return torch.multinomialAlias(torch.CudaLongTensor(1), {setup})[1]") == 2
    on_gpu, on_cpu = lua("return x:geometric(0.8):mean(), x:float():geometric(0.8):mean()")
    assert (round(on_gpu), round(on_cpu)) == (1, 5)
