"""`trepl < FILE`: run statements as if typed, and write the transcript."""

from trepl.display.tracebacks import format_traceback
from trepl.session.interpreter import Interpreter
from trepl.session.recorder import Recorder
from trepl.session.statements import statements_of
from trepl.session.transcript import format_output, format_statement


def run_scripted(text: str, interpreter: Interpreter) -> int:
    """Go on after an error, but not after Ctrl-C or `exit()`. Return the exit status."""
    failed = False
    with Recorder() as recorder:
        for source in statements_of(text):
            recorder.write(format_statement(source))
            try:
                outcome = interpreter.run(source)
            except SystemExit as request:
                if request.code:
                    raise
                break
            report = outcome.text
            if outcome.error is not None:
                failed = True
                report += format_traceback(outcome.error)
            if outcome.timing is not None:
                report += outcome.timing.line()
            recorder.write(format_output(report))
            if isinstance(outcome.error, KeyboardInterrupt):
                raise KeyboardInterrupt
    return int(failed)
