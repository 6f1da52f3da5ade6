import re

import pytest

from tests.fronts import TIMEOUT, Kernel, run_trepl, without_colour, without_timings
from trepl.display.timing import is_timing_line


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    with Kernel(tmp_path_factory.mktemp("home")) as kernel:
        yield kernel


@pytest.mark.parametrize(
    ("code", "kinds"),
    [
        ("x = 1", ["display_data"]),
        ("torch.ones(2)", ["execute_result", "display_data"]),
        ("torch.ones(2);  # hidden", ["display_data"]),
        ("1 / 0", ["error"]),
        ("1 +* 2", ["error"]),
        ("if 1:\npass", ["error"]),
        ("raise ExceptionGroup('all', [ValueError()])", ["error"]),
        ("display(1)", ["display_data", "stream"]),
        ("import asyncio\nawait asyncio.sleep(0, 5)", ["execute_result", "display_data"]),
        ("%%capture\nprint(1)", ["display_data"]),
    ],
)
def test_each_cell_ends_with_one_timing_which_the_reply_repeats(kernel, code, kinds):
    response = kernel.run(code)
    assert response.kinds == kinds
    lines = response.text.splitlines()
    assert list(filter(is_timing_line, lines)) == lines[-1:]
    timing = response.reply["metadata"]["trepl"]
    assert lines[-1].strip() == f"[{timing['seconds']:.4f}s]"
    assert timing.keys() == {"seconds", "compile_seconds", "emulated"}


def test_the_timing_is_the_same_last_line_whatever_the_cell_did(kernel):
    lines = set()
    for code in ("1", "print(1, end='')", "display(1); print(1, end='')", "display(1)", "1 / 0"):
        content = kernel.run(code).outputs[-1]["content"]
        assert content.get("data", {"text/plain": ""}).keys() == {"text/plain"}
        text = content.get("text") or content.get("data", {}).get("text/plain")
        if "end=" in code and "text" in content:
            assert text.startswith("\n")
        last = text.strip("\n") if text else content["traceback"][-1]
        lines.add(re.sub(r" *\[\d+\.\d+s\]", lambda timing: " " * len(timing[0]), last))
    assert len(lines) == 1


def test_the_timing_does_not_wipe_an_animations_last_frame(kernel):
    cell = "from IPython.display import clear_output\ndisplay(1)\nclear_output(wait=True)"
    assert kernel.run(cell).kinds == ["display_data", "clear_output"]
    assert is_timing_line(kernel.run(f"{cell}\nprint(2)").text.splitlines()[-1])


@pytest.mark.parametrize("text", [">>> a\n... b", "In [1]: a\n   ...: b", "...\n> a"])
@pytest.mark.parametrize("prompt", ["", ">>> ", "> "])
def test_text_in_a_string_is_no_prompt(kernel, prompt, text):
    kernel.run(f'{prompt}text = """\n{text}\n"""')
    assert kernel.run("print(repr(text))").text.startswith(repr(f"\n{text}\n"))


def test_prompts_after_the_first_line_are_still_ignored(kernel):
    assert kernel.run("a = 1\n>>> a + 1").text.startswith("2\n")


def test_help_has_the_source_of_a_class_from_a_cell(kernel):
    kernel.run("class Config(dict):\n    __getattr__ = dict.__getitem__\nconfig = Config()")
    kernel.run("class Net(nn.Module):\n    def forward(self, x): return 12345\nnet = Net()")
    for question, answer in [("Net??", "12345"), ("net??", "12345"), ("config?", "Config")]:
        [page] = kernel.run(question).reply["content"]["payload"]
        assert answer in page["data"]["text/plain"]


@pytest.mark.parametrize(("code", "silent"), [("", False), ("# note", False), ("1", True)])
def test_empty_and_silent_cells_show_nothing(kernel, code, silent):
    response = kernel.run(code, silent=silent)
    assert (response.outputs, "trepl" in response.reply["metadata"]) == ([], True)


def test_work_on_the_emulator_is_marked_but_printing_is_not_counted(kernel):
    response = kernel.run("on_gpu = torch.ones(2).cuda() + 1")
    assert (
        response.text.endswith(", emulated]\n") and response.reply["metadata"]["trepl"]["emulated"]
    )
    assert not kernel.run("on_gpu").reply["metadata"]["trepl"]["emulated"]


def test_traceback_names_the_cell_and_its_tensors(kernel):
    response = kernel.run("a, b = torch.ones(2), torch.ones(3)\n%time a + b")
    count = response.reply["content"]["execution_count"]
    assert f'  File "In[{count}]", line 2, in <module>\n' in response.text
    assert not re.search(r"IPython/|ipykernel|trepl/jupyter", response.text)

    response = kernel.run("a + b")
    assert (
        "      a: torch.FloatTensor of size 2\n      b: torch.FloatTensor of size 3\n"
        in response.text
    )
    assert without_timings(response.text).splitlines()[-1].startswith("SizeError: add: ")
    assert response.reply["content"]["ename"] == "SizeError"


def test_a_long_message_is_wrapped_between_words(kernel):
    [error] = kernel.run("torch.ones(2, 3) @ torch.ones(4, 5)").outputs
    content = error["content"]
    [message] = [item for item in content["traceback"] if "SizeError" in item]
    lines = without_colour(message).splitlines()
    assert len(lines) > 1 and max(map(len, lines)) <= 100
    assert " ".join(lines).split() == f"SizeError: {content['evalue']}".split()


def test_import_torch_and_the_starting_names_survive_a_reset(kernel):
    kernel.run("%reset -f")
    response = kernel.run("import torch.nn as imported\nimported is nn, torch.__name__, F.__name__")
    assert without_timings(response.text) == "(True, 'trepl', 'trepl.nn.functional')\n"


def test_timeit_sees_local_variables_and_assigns_none(kernel):
    cell = "kept = 1\ndef f(a):\n    %timeit -q -n2 -r1 kept = [a for _ in 'ab']\nf(2); kept"
    assert without_timings(kernel.run(cell).text) == "1\n"


def test_magics_work(kernel):
    assert "per loop" in kernel.run("%timeit -n1 -r1 import torch").text
    assert kernel.run("!echo hello").text.startswith("hello")
    kernel.run("%%writefile mine.py\nimport torch\nname = torch.__name__")
    assert kernel.run("%run mine.py\nimport mine\nname, mine.name").text.startswith(
        "('trepl', 'trepl')"
    )
    assert "UsageError" in kernel.run("%no_such_magic").text


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("def f(local):\n    kept = %time local + 1\n    return kept\nf(41)", "\n42\n"),
        ("%%time\nfirst = 20\nfirst + 22", "\n42\n"),
        ("%timeit -n1 -r1 -p 2 pass", "per loop"),
        ("count = 1\n%who int", "count"),
        ("%alias_magic clock time\n%clock 1", "Wall time"),
        ("%whos", "Variable"),
        ("%history -l 1", "%whos"),
        ("%env SHADE=dark", "env: SHADE=dark"),
        ("%help", "%verify on|off"),
        ("%nan maybe", "UsageError: %nan: "),
    ],
)
def test_ipythons_forms_of_the_magics_work_beside_ours(kernel, code, expected):
    kernel.run("%whos")
    response = kernel.run(code)
    assert expected in response.text and "Traceback" not in response.text


def test_a_saved_session_replays_in_the_terminal_front(tmp_path):
    with Kernel(tmp_path) as kernel:
        for code in (
            "x = torch.eye(2)\nprint('made')",
            "x",
            "[x, 1]",
            "x.view(3)",
            "%save my.trepl",
        ):
            kernel.run(code)
    saved = (tmp_path / "my.trepl").read_text()
    assert "made\n" in saved and "> x\n 1  0\n" in saved and "SizeError" in saved
    assert run_trepl(tmp_path, "check", "my.trepl").returncode == 0


def data_of(response):
    return response.outputs[0]["content"]["data"]


@pytest.mark.parametrize(
    "code",
    [
        "torch.eye(2)",
        "display(torch.eye(2).cuda())",
        "nn.Linear(2, 2).weight",
        "nn.Linear(2, 2).state_dict()",
        "[torch.eye(2)]",
    ],
)
def test_tensors_come_as_html_and_as_text(kernel, code):
    data = data_of(kernel.run(code))
    assert data.keys() == {"text/plain", "text/html"}
    assert "Tensor of size 2x2" in data["text/plain"] and "<table" in data["text/html"]


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("[1, 2]", "[1, 2]"),
        ("torch.ones(1).numpy()", "array([1.], dtype=float32)"),
        ("type('Mine', (torch.Tensor,), {'__repr__': lambda _: 'mine'})(1)", "mine"),
    ],
)
def test_other_values_keep_their_own_form(kernel, code, text):
    assert data_of(kernel.run(code)) == {"text/plain": text}


def test_show_matplotlib_and_tqdm(kernel):
    shown = kernel.run("torch.show(torch.full((300, 1, 2, 2), torch.nan))")
    assert "image/png" in data_of(shown)
    assert "the first 256, black 0, white 1, 1200 NaN]" in shown.outputs[1]["content"]["text"]
    figure = kernel.run(
        "import matplotlib.pyplot as plt\n"
        "plt.plot(torch.arange(5.0), torch.ones(5))\nplt.imshow(torch.eye(3));"
    )
    assert ["image/png" in output["content"].get("data", ()) for output in figure.outputs][-2]
    assert is_timing_line(figure.text.splitlines()[-1])
    assert "3/3" in kernel.run("from tqdm import tqdm\nfor row in tqdm(torch.eye(3)): pass").text
    widget = kernel.run("from tqdm.auto import tqdm\nfor row in tqdm(torch.eye(3)): pass")
    views = [
        each["content"]["data"] for each in widget.outputs if each["msg_type"] == "display_data"
    ]
    assert "application/vnd.jupyter.widget-view+json" in views[0] and "Warning" not in widget.text


def test_only_the_last_three_results_are_kept(kernel):
    kernel.run("import weakref\nseen = []")
    for _ in range(5):
        kernel.run("seen.append(weakref.ref(t := torch.ones(1)))\nglobals().pop('t')")
    alive = kernel.run("print([each() is not None for each in seen], len(Out))").text
    assert alive.startswith("[False, False, True, True, True] 3\n")
    kernel.run("from trepl.core.process.low_memory import release_memory\nrelease_memory()")
    assert kernel.run("print(any(each() is not None for each in seen))").text.startswith("False")
    kernel.run("5")
    assert kernel.run("_ + 1").text.startswith("6\n")


def test_debug_opens_on_the_last_error(kernel):
    for number in (1, 2):
        kernel.run(f"(lambda hidden: 1 / 0)({number}000)")
        commands = iter(["p hidden + 234", "quit"])
        response = kernel.run(
            "%debug",
            allow_stdin=True,
            stdin_hook=lambda _, c=commands: kernel.client.input(next(c)),
        )
        assert f"{number}234" in response.text


def test_a_pasted_session_runs_and_times_each_statement(kernel):
    response = kernel.run("> y = 2\n> y\nold output\n> 1 / 0\n> len?\n> y + 1\n")
    assert [item["source"] for item in response.reply["content"]["payload"]] == ["page"]
    assert response.kinds.count("execute_result") == 2
    assert sum(map(is_timing_line, response.text.splitlines())) == 5
    assert response.reply["content"]["ename"] == "ZeroDivisionError"


def test_interrupt_keeps_the_variables(kernel):
    def interrupt(output):
        if output["msg_type"] == "stream":
            kernel.manager.interrupt_kernel()

    code = "import time\nkept = 42\nprint('started')\nwhile True: time.sleep(0.01)"
    assert kernel.run(code, interrupt).reply["content"]["ename"] == "KeyboardInterrupt"
    assert kernel.run("kept").text.startswith("42\n")


def test_restart_gives_a_fresh_session(kernel):
    kernel.run("old = 1")
    kernel.manager.restart_kernel(now=True)
    kernel.client.wait_for_ready(TIMEOUT)
    assert kernel.run("old").reply["content"]["ename"] == "NameError"
    assert "[torch.FloatTensor of size 1]" in kernel.run("F.relu(torch.ones(1))").text


def test_kernel_says_what_it_is(kernel):
    info = kernel.client.kernel_info(reply=True, timeout=TIMEOUT)["content"]
    assert (info["implementation"], info["language_info"]["name"]) == ("trepl", "python")
