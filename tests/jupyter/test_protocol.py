"""Jupyter's own conformance suite."""

from contextlib import contextmanager, suppress
from unittest import SkipTest
from unittest.mock import patch

import jupyter_kernel_test
import pytest

from tests.fronts import TIMEOUT, Kernel


@pytest.fixture(scope="class")
def running_kernel(request, tmp_path_factory):
    with Kernel(tmp_path_factory.mktemp("home")) as kernel:
        request.cls.km, request.cls.kc = kernel.manager, kernel.client
        yield


@pytest.mark.usefixtures("running_kernel")
class TestProtocol(jupyter_kernel_test.KernelTests):
    language_name = "python"
    file_extension = ".py"
    code_hello_world = "print('hello, world')"
    code_stderr = "import sys; print('aside', file=sys.stderr)"
    code_generate_error = "torch.ones(2) + torch.ones(3)"
    code_page_something = "torch.ones?"
    code_inspect_sample = "torch.ones"
    code_clear_output = "from IPython.display import clear_output; clear_output()"
    code_history_pattern = "1?2*"
    # For "range", IPython numbers the current session 0, which the suite does not allow.
    supported_history_operations = ("tail", "search")
    completion_samples = ({"text": "nn.Sequen", "matches": {"Sequential"}},)
    complete_code_samples = ("1", "def f(x):\n    return x\n\n")
    incomplete_code_samples = ("print('''a", "def f(x):\n    x * 2")
    invalid_code_samples = ("import = 7q",)
    code_execute_result = (
        {"code": "1+2+3", "result": "6"},
        {"code": "torch.ones(2)", "result": " 1\n 1\n[torch.FloatTensor of size 2]"},
    )
    code_display_data = (
        {
            "code": "from IPython.display import HTML; display(HTML('<b>a</b>'))",
            "mime": "text/html",
        },
        {"code": "from IPython.display import Math; display(Math('a'))", "mime": "text/latex"},
    )

    @classmethod
    def setUpClass(cls):
        """The fixture starts the kernel, away from the user's Jupyter folders."""

    @classmethod
    def tearDownClass(cls):
        """The fixture stops it."""

    @contextmanager
    def subTest(self, *args, **params):
        """Leaving out "range" is a choice, so it must not count as a skip for a missing tool."""
        left_out = [SkipTest] if params.get("hist_access_type") == "range" else []
        with super().subTest(*args, **params), suppress(*left_out):
            yield

    def execute_helper(self, code, **options):
        # The suite allows 0.1 s for each output, which a busy machine can miss.
        receive = self.kc.iopub_channel.get_msg
        with patch.object(self.kc.iopub_channel, "get_msg", lambda timeout: receive(TIMEOUT)):
            return super().execute_helper(code, **options | {"timeout": TIMEOUT})

    def get_non_kernel_info_reply(self, timeout=None):
        return super().get_non_kernel_info_reply(TIMEOUT)
