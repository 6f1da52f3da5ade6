"""Torch7's ways of calling, each against the same computation in PyTorch."""

import pytest
import torch as real

import trepl as torch

real_generator = real.Generator().manual_seed(0)
VALUES = {
    name: real.rand(shape, dtype=real.float64, generator=real_generator) + 0.5
    for name, shape in {
        "a": (3, 4), "b": (3, 4), "m": (4, 2), "c": (3, 2), "s": (4, 4), "v": (4,), "w": (3,),
        "p": (2, 3, 4), "q": (2, 4, 2),
    }.items()
}  # fmt: skip

SAME = """
a:add(2) | a + 2
a:add(b) | a + b
a:add(2, b) | a + 2 * b
a:add(b, 2) | b + 2
a:add(a, 2, b) | a + 2 * b
torch.add(torch.Tensor(), a, b) | a + b
torch.add(a, b:t()) | a + b.T.reshape(3, 4)
torch.Tensor(7):add(a:t(), b) | a.T + b.reshape(4, 3)
a:csub(3, b) | a - 3 * b
a:cdiv(b):cpow(b) | (a / b) ** b
torch.pow(2, a) | 2 ** a
a:addcdiv(2, b, a) | a + 2 * b / a
a:cmax(1):cmin(b) | a.clamp(min=1).minimum(b)
a:lerp(b, 0.25) | a.lerp(b, 0.25)
a:lshift(2):rshift(1) | a * 2
(2 - a) % 0.3 | (2 - a) % 0.3
torch.Tensor{0.5, 1.5, 2.5, -2.5, 0.49999999999999994}:round() | t([1.0, 2, 3, -3, 0]).double()
torch.FloatTensor(1):fill(-1e300) | t([-real.inf])
torch.LongTensor{7, -7}:div(2) | t([3, -3])
torch.ByteTensor{3, 200}:add(-4) | t([255, 196]).byte()
torch.IntTensor{7, 9}:addcdiv(3, torch.IntTensor{1, 5}, torch.IntTensor{2, 2}) | t([8, 16]).int()
a:gt(b) | (a > b).byte()
a:gt(a, 1) | (a > 1).double()
torch.le(torch.ByteTensor(), a, 1) | (a <= 1).byte()
v:narrow(1, 2, 3):add(v:narrow(1, 1, 3)) | v[1:] + v[:3]
v:narrow(1, 2, 3):copy(v:narrow(1, 1, 3)) | v[:3]
s:add(s:t()) | s + s.T
c:addmm(2, a, m) | c + 2 * a @ m
c:addmm(2, 3, a, m) | 2 * c + 3 * a @ m
torch.Tensor():addmm(2, c, 3, a, m) | 2 * c + 3 * a @ m
torch.addmm(2, c, a, m) | 2 * c + a @ m
c:fill(0/0):addmm(0, 1, a, m) | a @ m
s:mm(s, s) | s @ s
a:addr(2, w, v) | a + 2 * w.outer(v)
c:addbmm(p, q) | c + (p @ q).sum(0)
torch.bmm(p, q) | p @ q
a:dot(b:t()) | a.flatten() @ b.T.flatten()
torch.cross(a, b) | a.cross(b, 0)
torch.match(a, b, 2) | 2 * real.cdist(a, b) ** 2
torch.xcorr2(s, c) | real.conv2d(s[None], c[None, None])[0]
torch.conv2(s, c, 'F') | real.conv_transpose2d(s[None], c[None, None])[0]
torch.xcorr2(p, p:narrow(2, 1, 1)) | real.conv2d(p, p[:, None, :1], groups=2)
torch.xcorr2(p, p:view(1, 2, 3, 4)) | real.conv2d(p, p[None])
a:sum(2) | a.sum(1, True)
a:std(1, true) | a.std(0, correction=0, keepdim=True)
a:var() | a.var()
a:norm(1, 2) | a.abs().sum(1, True)
a:dist(b, 3) | a.dist(b, 3)
a:renorm(2, 1, 2) | a.renorm(2, 0, 2)
a:cumprod(2) | a.cumprod(1)
torch.ByteTensor{200, 200}:sum() | t(400)
select(2, a:min(1)) | a.argmin(0, True) + 1
select(2, torch.max(torch.Tensor(), torch.LongTensor(), a, 2)) | a.argmax(1, True) + 1
a:topk(2) | a.topk(2, largest=False).values
select(2, a:sort(true)) | a.argsort(descending=True) + 1
a:kthvalue(2) | a.kthvalue(2, keepdim=True).values
a:median() | a.median(1, True).values
a:histc(3) | a.histc(3)
a[{{2, -1}, 3}] | a[1:, 2]
a[{-1, {2}}] | a[-1, 1:2]
p[torch.LongStorage{2, 1, 3}] | p[1, 0, 2]
a[a:gt(1)] | a[a > 1]
a:sub(2, 3, -2, -1) | a[1:3, 2:]
p:permute(3, 1, 2) | p.permute(2, 0, 1)
v:unfold(1, 2, 2) | v.unfold(0, 2, 2)
a:sum(2):expandAs(a) | a.sum(1, True).expand(3, 4)
a:sum(1):sum(2):squeeze() | a.sum()
v:repeatTensor(2, 2) | v.repeat(2, 2)
a:split(3, 2)[2] | a[:, 3:]
torch.cat({v, torch.Tensor(), v}, 2) | real.stack([v, v], 1)
a:gather(2, torch.LongTensor{{4}, {1}, {2}}) | a.gather(1, t([[3], [0], [1]]))
a:indexAdd(1, torch.LongTensor{2, 2, 1}, b) | a.index_add(0, t([1, 1, 0]), b)
a:maskedCopy(a:gt(1):view(-1), b) | a.masked_scatter(a > 1, b)
a:gt(1):nonzero() | (a > 1).nonzero() + 1
torch.range(1, 0, -0.25) | real.linspace(1, 0, 5).double()
torch.Tensor(2, 2):range(1, 4) | t([[1.0, 2], [3, 4]]).double()
torch.logspace(0, 2, 3) | t([1.0, 10, 100]).double()
torch.Tensor(a:storage(), 2, 2, 4, 3, 1) | a[:2, 1:]
torch.Tensor{{'1.5', 2}, {3, 4, note = 'left out'}} | t([[1.5, 2], [3, 4]]).double()
a:map2(b, b, function(x, y, z) if x > 1 then return y + z end end) | (2 * b).where(a > 1, a)
torch.gesv(m, s) | real.linalg.solve(s, m)
select(2, torch.gesv(m, s)) | real.linalg.lu_factor(s).LU
torch.gels(v, m) | real.linalg.lstsq(m, v[:, None]).solution
torch.trtrs(m, s, 'L', 'T') | real.linalg.solve(s.tril().T, m)
torch.inverse(torch.Tensor(), s) | s.inverse()
torch.potrf(s * s:t()) | real.linalg.cholesky(s @ s.T, upper=True)
torch.potrs(m, torch.potrf(s * s:t(), 'L'), 'L') | real.linalg.solve(s @ s.T, m)
torch.potri(torch.potrf(s * s:t())) | (s @ s.T).inverse()
torch.symeig(s) | real.linalg.eigvalsh(s, 'U')
torch.eig(s):select(2, 1):sort() | real.linalg.eigvals(s).real.sort().values
select(2, torch.svd(a)) | real.linalg.svdvals(a)
torch.geqrf(m) | real.geqrf(m).a
torch.orgqr(torch.geqrf(m)) | real.linalg.qr(m).Q
(function(x, y) return torch.ormqr(x, y, a, 'R', 'T') end)(torch.geqrf(m)) | real.ormqr(*real.geqrf(m), a, False, True)
""".strip().splitlines()  # noqa: E501


def tensors(device="cpu"):
    return {name: torch.tensor(value.numpy(), device=device) for name, value in VALUES.items()}


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.exhaustive)])
@pytest.mark.parametrize("case", SAME)
def test_a_call_gives_what_pytorch_does(lua, case, device):
    code, python = case.split(" | ")
    if device == "cuda":
        lua("torch.setdefaulttensortype('torch.CudaDoubleTensor')")
    expected = eval(python, {"real": real, "t": real.tensor, **VALUES})
    got = lua(f"return ({code})", **tensors(device))
    if expected.ndim:
        real.testing.assert_close(real.tensor(got.cpu().numpy()), expected)
    else:
        assert got == pytest.approx(expected.item())


REFUSED = """
a:add(v) | add: inconsistent tensor size
a + a:sum(1) | inconsistent tensor size
a:cmul(b:float()) | cmul: invalid arguments, or tensors of mixed types
torch.cat(torch.FloatTensor(), {a, b}) | cat: expected tensors of one type
torch.addmm(c:sum(1), a, m) | addmm: inconsistent tensor size
a * b | torch.DoubleTensor of size 3x4
a:sum(0) | sum: dimension 0 is out of range
a:narrow(2, 3, 3) | narrow: 3 elements from index 3 are out of range for dimension 2
a[0] | index 0 is out of range for dimension 1
a[{1, 5}] | index 5 is out of range for dimension 2
a[{1, 1, 1}] | too many indices
a[{nil, 1}] | got nil
a[{{3, 1}}] | rising order
torch.Tensor()[1] | with no dimension
a:index(2, torch.LongTensor{5}) | index: index 5 is out of range for dimension 2
a:indexFill(1, torch.LongTensor{0}, 1) | indexFill: index 0 is out of range for dimension 1
a:topk(5, 2) | k is 5, dim is 2
a:maskedFill(a:byte():fill(2), 0) | a mask holds only 0 and 1
a:t():view(12) | view: expected a contiguous tensor
a:expand(2, 3, 4) | expand: expected a size for each dimension
a:long():sqrt() | sqrt: expected floating-point values
a:long():pow(0.5) | pow: integers take only whole powers
a:long():div(0) | integer division by zero
torch.Tensor{{1, 2}, {3}} | the rows of a table differ in length
torch.Tensor{1, true} | expected a number: got true
torch.FloatTensor(a) | FloatTensor: expected sizes
a:apply(function() return {} end) | apply: expected a number
torch.potrf(-s) | potrf:
torch.symeig(s, 'X') | expected 'N' or 'V'
a.size() | size: invalid arguments: got ()
""".strip().splitlines()


@pytest.mark.parametrize("case", REFUSED)
def test_an_error_speaks_lua_and_writes_nothing(lua, case):
    code, words = case.split(" | ")
    given = tensors()
    assert words in lua.fails(f"return {code}", **given)
    assert given["a"].tolist() == VALUES["a"].tolist()


def test_a_method_returns_its_own_tensor_and_a_function_its_result(lua):
    assert lua("""
        local x, r = torch.ones(2), torch.Tensor()
        return rawequal(x:mul(2), x), rawequal(torch.mul(r, x, 2), r), x:sum(), r:sum()
    """) == (True, True, 4, 8)


def test_resizing_keeps_the_content_and_reaches_every_view(lua):
    assert lua("""
        local x = torch.range(1, 4)
        local alias, storage = x:view(2, 2), x:storage()
        x:resize(100)[1] = 9
        return alias[1][1], x[4], #storage, torch.pointer(storage) == torch.pointer(alias:storage())
    """) == (9, 4, 100, True)


def test_an_empty_selection_has_no_dimension(lua):
    assert lua("""
        local x = torch.ones(2, 3)
        local none = x:index(1, torch.LongTensor())
        return x[x:lt(0)]:dim(), none:dim(), #none:size(), x:lt(0):nonzero():nElement()
    """) == (0, 0, 0, 0)


def test_apply_sees_its_own_writes(lua):
    assert lua("""
        local x, i = torch.ones(4), 0
        return x:apply(function(v) i = i + 1; if i > 1 then return v + x[i - 1] end end):totable()
    """) == [1, 2, 3, 4]


def test_eigenvectors_of_a_complex_pair_are_packed_in_two_columns(lua):
    matrix = real.tensor([[1.0, -2], [3, 1]], dtype=real.float64)
    values, parts = lua("return torch.eig(x, 'V')", x=torch.tensor(matrix.numpy()))
    vector = real.view_as_complex(real.tensor(parts.tolist(), dtype=real.float64))
    real.testing.assert_close(matrix.cdouble() @ vector, complex(*values[0].tolist()) * vector)


def test_a_factorisation_is_laid_out_by_columns(lua):
    for result in ("", "torch.Tensor(), ", "torch.Tensor(2, 2), "):
        assert lua(f"return torch.inverse({result}torch.eye(2)):stride():totable()") == [1, 2]


def test_pstrf_factors_a_singular_matrix(lua):
    assert (
        lua("""
        local m = torch.rand(5, 2)
        local a = m * m:t()
        local u, order = torch.pstrf(a)
        return (u:t() * u):dist(a:index(1, order:long()):index(2, order:long()))
    """)
        < 1e-12
    )


def test_a_storage_can_be_a_stretch_of_another_or_a_string(lua):
    assert lua("""
        local whole = torch.IntStorage{1, 2, 3, 4}
        torch.IntStorage(whole, 2, 2):fill(0)
        return whole:totable(), torch.CharStorage():string('a\\0\\255'):string():byte(3)
    """) == ([1, 0, 0, 4], 255)


def test_data_points_at_the_elements(lua):
    pytest.importorskip("lupa.luajit21")
    assert lua("local x = torch.zeros(2, 2):int(); x[2]:data()[1] = 7; return x[2][2]") == 7


def test_methods_ignore_surplus_arguments_where_torch7s_do(lua):
    lua("x = torch.Tensor{{1, 5}}")
    assert lua("return torch.Tensor(1):copy(x:max(2))[1], x:size():totable{}") == (5, [1, 2])
    assert lua("return x:select(1, 1, 9):float(true):clone(2):nElement(3)") == 2
    assert lua("return torch.Tensor.type(5), torch.Tensor.type(x)") == (None, "torch.DoubleTensor")
    assert "invalid arguments" in lua.fails("x:abs(x, 1)")


def test_an_index_may_have_the_tensors_own_cuda_type_while_it_is_exact(lua):
    for cast in ("cudaDouble", "cudaInt", "cudaHalf"):
        picked = f"torch.Tensor{{10, 20, 30}}:{cast}():index(1, torch.Tensor{{3}}:{cast}())"
        assert lua(f"return {picked}[1]") == 30
    rounded = "torch.CudaHalfTensor(3000):index(1, torch.Tensor{2049}:cudaHalf())"
    assert "may have been rounded" in lua.fails(rounded)
    assert "invalid arguments" in lua.fails("torch.ones(2):index(1, torch.ones(1))")
