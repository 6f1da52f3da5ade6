"""The Lua kernel, behind a real client."""

import base64
import io

import pytest
from PIL import Image

from tests.fronts import TIMEOUT, Kernel, without_timings

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("PYTEST_CURRENT_TEST")  # Or ipykernel would leave the descriptors alone.
        kernel = Kernel(tmp_path_factory.mktemp("home"), name="itorch")
    with kernel:
        yield kernel


def ask(kernel, request, *arguments):
    getattr(kernel.client, request)(*arguments)
    return kernel.client.get_shell_msg(timeout=TIMEOUT)["content"]


def pictures(response):
    return [each for each in response.outputs if "image/png" in each["content"].get("data", ())]


def test_a_cell_is_one_chunk_whose_last_value_is_shown_and_timed(kernel):
    assert ask(kernel, "kernel_info")["language_info"]["name"] == "lua"
    response = kernel.run(
        "local n = 5\n  % 3\nio.write('é\\n')\nos.execute('echo sh')\ntorch.ones(n)"
    )
    assert without_timings(response.text) == "é\nsh\n 1\n 1\n[torch.DoubleTensor of size 2]\n"
    assert "execute_result" in response.kinds and response.reply["metadata"]["trepl"]["seconds"] > 0
    assert without_timings(response.text) != response.text
    for quiet in ("torch.ones(2);", "-- nothing", "\n\n"):
        assert "execute_result" not in kernel.run(quiet).kinds


def test_an_error_names_its_cells_and_has_no_python(kernel):
    first = kernel.run("\nfunction f(x)\n  x:narrow(3, 1, 1)\nend").reply["content"]
    response = kernel.run("?f\nf(torch.ones(2))")
    number = first["execution_count"]
    assert response.reply["content"]["status"] == "error"
    assert without_timings(response.text).split("\n")[1:] == [
        f"In[{number}]:3: narrow: dimension 3 is out of range: "
        "the tensor is torch.DoubleTensor of size 2",
        "stack traceback:",
        "\t[trepl]: in function 'narrow'",
        f"\tIn[{number}]:3: in function 'f'",
        f"\tIn[{number + 1}]:2: in main chunk",
        "",
    ]
    assert kernel.run("x = = 1").text.startswith(f"In[{number + 2}]:1: unexpected symbol")


def test_an_endless_loop_is_interrupted(kernel):
    stopped = kernel.run(
        "kept = 7 io.write('in') while true do end",
        on_output=lambda sent: sent["msg_type"] == "stream" and kernel.manager.interrupt_kernel(),
    )
    assert "interrupted!" in stopped.text and kernel.run("kept").text.startswith("7\n")


def test_completion_inspection_magics_and_pasted_prompts(kernel):
    kernel.run("x = torch.ones(2)")
    found = ask(kernel, "complete", "y = x:nEl + 1", 9)
    assert (found["matches"], found["cursor_start"], found["cursor_end"]) == (["nElement"], 6, 9)
    assert ask(kernel, "inspect", "torch.mm(x, ", 12)["data"]["text/plain"].startswith("torch.mm(")
    assert not ask(kernel, "inspect", "nothing", 3)["found"]
    assert ask(kernel, "is_complete", "for i = 1, 2 do") == {
        "status": "incomplete",
        "indent": "   ",
    }
    assert "DoubleTensor" in kernel.run("%who").text
    assert "x = torch.ones(2)" in kernel.run("%history").text
    assert "os.exit(3) ends only the cell" in kernel.run("os.exit(3)").text
    assert "no such magic" in kernel.run("%nothing").text
    assert without_timings(kernel.run("th> x:sum()\n2\nth> $ echo b").text) == "2\nb\n"


def test_images_and_html(kernel):
    (shown,) = pictures(kernel.run("itorch.image(torch.Tensor{{0, 5}})"))
    picture = Image.open(io.BytesIO(base64.b64decode(shown["content"]["data"]["image/png"])))
    assert (picture.size, picture.getpixel((0, 0)), picture.getpixel((127, 0))) == (
        (128, 64),
        0,
        255,
    )
    first, second = kernel.run("itorch.html('<i>b</i>', itorch.html('a'));").outputs[:2]
    assert second["msg_type"] == "update_display_data"
    assert second["content"]["data"]["text/html"] == "<i>b</i>"
    assert second["content"]["transient"] == first["content"]["transient"]


def test_a_chart_is_drawn_again_in_its_place(kernel):
    def kinds(code):
        return [each["msg_type"] for each in pictures(kernel.run(code))]

    assert kinds("plot = itorch.Plot():line({1, 2}, {3, 4}):draw()") == ["display_data"]
    assert kinds("plot:title('a'):redraw();") == ["update_display_data"]
    code = "require 'gnuplot'; gnuplot.plot(torch.ones(2)); gnuplot.title('a')"
    assert kinds(code) == ["display_data", "update_display_data"]
    assert kinds("gnuplot.xlabel('in a later cell')") == ["display_data"]
