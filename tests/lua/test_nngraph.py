import pytest


@pytest.fixture
def lua(lua):
    lua("""
        require 'nngraph'
        require 'optim'
        function cell()
           local x, h = nn.Identity()(), -nn.Identity()
           local gates = nn.CAddTable(){
              nn.Linear(3, 4)(x):annotate{name = 'i2h'}, nn.Linear(2, 4)(h):annotate{name = 'h2h'},
           }
           local gate, fresh = (gates - nn.Reshape(2, 2) - nn.SplitTable(2)):split(2)
           local state = nn.CAddTable(){nn.CMulTable(){nn.Sigmoid()(gate), h}, nn.Tanh()(fresh)}
           return nn.gModule({x, h}, {state, nn.Linear(2, 1)(state):annotate{name = 'out'}})
        end
        input = {torch.randn(5, 3), torch.randn(5, 2)}
        seeds = {torch.randn(5, 2), torch.randn(5, 1)}
    """)
    return lua


@pytest.mark.parametrize(
    "backward",
    [
        "m:backward(input, seeds)",
        "m:updateGradInput(input, seeds); m:accGradParameters(input, seeds)",
    ],
)
def test_the_gradients_of_a_graph_match_finite_differences(lua, backward):
    errors = lua(f"""
        local m = cell()
        local flat, gradients = m:getParameters()
        local function value()
           local output = m:forward(input)
           m:zeroGradParameters()
           {backward}
           return output[1]:dot(seeds[1]) + output[2]:dot(seeds[2])
        end
        local function atState() return value(), m.gradInput[2]:view(-1) end
        return optim.checkgrad(function() return value(), gradients end, flat),
           (optim.checkgrad(atState, input[2]:view(-1)))
    """)
    assert max(errors) < 1e-7


def test_the_nodes_come_in_torch7s_order(lua):
    names = lua("""
        local names = {}
        for _, node in ipairs(cell().forwardnodes) do
           local module = node.data.module
           names[#names + 1] = node.data.annotations.name or module and torch.type(module):sub(4)
        end
        return table.concat(names, ' ')
    """)
    assert names == (
        "Identity i2h Identity h2h CAddTable Reshape SplitTable "
        "Sigmoid CMulTable Tanh CAddTable out"
    )


def test_clones_of_a_graph_run_while_the_collector_works(lua):
    assert lua("""
        local m = cell()
        local expected = m:forward(input)[2]:float()
        for _ = 1, 12 do
           local output = m:clone():float():forward{input[1]:float(), input[2]:float()}
           if output[2]:dist(expected) > 1e-5 then return false end
        end
        return true
    """)


def test_a_long_graph_is_saved_and_loaded(lua):
    assert (
        lua("""
            local first = nn.Identity()()
            local last = first
            for _ = 1, 300 do last = nn.AddConstant(1)(last) end
            return nn.gModule({first}, {last}):clone():forward(torch.zeros(1))[1]
        """)
        == 300
    )


def test_a_criterion_is_a_node(lua):
    loss, gradient = lua("""
        local x, y = nn.Identity()(), nn.Identity()()
        local m = nn.gModule({x, y}, {nn.MSECriterion(){x, y}})
        local pair = {torch.Tensor{1, 3}, torch.zeros(2)}
        return m:forward(pair)[1], m:backward(pair, torch.Tensor{2})[1]:totable()
    """)
    assert (loss, gradient) == (5, [2, 6])


def test_dot_writes_the_graph(lua, tmp_path):
    lua("graph.dot(cell().fg, 'a \"cell\"', name)", name=str(tmp_path / "cell"))
    text = (tmp_path / "cell.dot").read_text()
    assert 'label="a \\"cell\\""' in text
    assert 'label="i2h\\nnn.Linear(3 -> 4)"' in text


REFUSED = """
nn.Tanh()(nn.Tanh()) | inputs[1] is nn.Tanh; a second pair of brackets
nn.Tanh()(nil) | the input is nil
nn.CAddTable()(a, b) | several inputs go in one table
nn.CAddTable(){a, a} | the same input twice
nn.gModule({a, b}, {nn.Tanh()(a)}) | inputs[2] does not lead to an output
nn.gModule({a}, {nn.CAddTable(){a, b}}) | has no input, and is not among the inputs
nn.gModule({a}, {(a:split(2))}) | 1 of the outputs of split(2)
nn.Abs()(a):annotate{name = 'lost'}; nn.gModule({a}, {a}) | the node lost does not lead
cell():forward(input[1]) | expected a table of 2 inputs
cell():backward(input, seeds) | needs a forward pass first
cell():forward{input[2], input[2]} | in the node i2h of nn.gModule
"""


@pytest.mark.parametrize("case", REFUSED.strip().split("\n"))
def test_a_mistake_is_refused(lua, case):
    code, message = case.split(" | ")
    assert message in lua.fails(f"local a, b = -nn.Identity(), -nn.Identity(); {code}")
