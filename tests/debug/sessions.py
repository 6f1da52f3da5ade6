"""Running the same statements in a scripted session and in the kernel."""

from tests.fronts import Kernel, run_trepl, without_timings
from trepl.session import transcript


def in_script(home, statements, *options, **settings):
    """Each statement's output. Standard error comes last, under the key None."""
    script = "".join(map(transcript.format_statement, statements))
    done = run_trepl(home, *options, stdin=script, **{"TREPL_GPU": "emulator"} | settings)
    entries = transcript.parse(done.stdout)
    outputs = [without_timings("\n".join(entry.output)) for entry in entries]
    return dict(zip(statements, outputs, strict=True)) | {None: done.stderr}


def in_kernel(home, statements):
    with Kernel(home) as kernel:
        outputs = {source: without_timings(kernel.run(source).text) for source in statements}
    return outputs | {None: "".join(outputs.values())}


FRONTS = {"script": in_script, "kernel": in_kernel}


def last_line(output):
    return output.splitlines()[-1]
