"""`trepl < FILE`: run statements as if typed, and write the transcript."""

from contextlib import closing

from trepl.session.language import Language
from trepl.session.recorder import Recorder
from trepl.session.streams import StandardStreams
from trepl.session.transcript import format_output, format_statement


def run_scripted(text: str, language: Language) -> int:
    """Go on after an error, but not after Ctrl-C or `exit()`. Return the exit status."""
    failed = False
    with Recorder(language.log.capture) as recorder, closing(StandardStreams()) as streams:
        for source in language.statements_of(text):
            try:
                failed |= _run_statement(source, language, recorder, streams)
            except SystemExit as request:
                if request.code:
                    raise
                break
    return int(failed)


def _run_statement(
    source: str, language: Language, recorder: Recorder, streams: StandardStreams
) -> bool:
    """Return whether it failed. Its error must not outlive the call: it holds every frame."""
    recorder.write(format_statement(source))
    report, error, timing = outcome = language.run(source)
    streams.mend()
    if error is not None:
        report += language.report(error)
    recorder.write(format_output(report + (timing.line() if timing else "")))
    language.log.add(source, report)
    if outcome.interrupted:
        raise KeyboardInterrupt
    return error is not None
