"""The protocol behind JupyterLab's debugger."""

from itertools import count

import pytest

from tests.fronts import TIMEOUT, Kernel

CELL = """\
x = torch.ones(2).cuda()
y = nn.Linear(2, 2).cuda()(x)
y + torch.eye(40).cuda().sum()
"""


class Debugger:
    def __init__(self, client):
        self._client, self._numbers = client, count(1)

    def ask(self, command, **arguments):
        request = {"type": "request", "seq": next(self._numbers), "command": command}
        message = self._client.session.msg("debug_request", request | {"arguments": arguments})
        self._client.control_channel.send(message)
        reply = self._client.control_channel.get_msg(timeout=TIMEOUT)["content"]
        assert reply["success"], reply
        return reply.get("body")

    def steps_over(self, execution):
        """The file and line of each stop, until the cell has ended."""
        while True:
            message = self._client.get_iopub_msg(timeout=TIMEOUT)
            content = message["content"]
            is_idle = content.get("execution_state") == "idle"
            if is_idle and message["parent_header"]["msg_id"] == execution:
                return
            if content.get("event") == "stopped":
                thread = content["body"]["threadId"]
                top = self.ask("stackTrace", threadId=thread)["stackFrames"][0]
                yield top["source"]["path"], top["line"]
                self.ask("next", threadId=thread)


@pytest.mark.slow
def test_step_over_stays_in_the_cell_after_the_gpu_has_been_used(tmp_path):
    with Kernel(tmp_path) as kernel:
        kernel.run(CELL)
        debugger = Debugger(kernel.client)
        debugger.ask("initialize", adapterID="python", linesStartAt1=True, pathFormat="path")
        debugger.ask("attach")
        path = debugger.ask("dumpCell", code=CELL)["sourcePath"]
        debugger.ask("setBreakpoints", source={"path": path}, breakpoints=[{"line": 1}])
        debugger.ask("configurationDone")
        stops = debugger.steps_over(kernel.client.execute(CELL))
        assert [stop for _, stop in zip(range(9), stops, strict=False)] == [
            (path, line) for line in (1, 2, 3)
        ]
