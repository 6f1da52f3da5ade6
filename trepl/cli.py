"""The `trepl` command. Each frontend is imported only once it is chosen."""

import gc
import os
import re
import sys
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from contextlib import suppress
from io import TextIOWrapper
from pathlib import Path

from trepl.session import imports, programs
from trepl.session.interpreter import Interpreter
from trepl.session.language import Language
from trepl.session.namespace import set_up_session
from trepl.session.streams import InputError, is_closed_output, read_standard_input
from trepl.torch import version
from trepl_as_torch import pycuda_finder

_USAGE = """\
trepl [OPTION ...] [FILE | -c CODE | -m MODULE] [ARG ...]
       trepl [OPTION ...] < FILE
       trepl [--unchecked] [--nvcc=WORDS] FILE.cu [ARG ...]
       trepl check [--update] FILE ...
       trepl doctor
       trepl install-gpu [--cuda VERSION] [PART ...]
       trepl install-kernel [--user | --sys-prefix | --prefix FOLDER]"""
_DESCRIPTION = """\
A Torch-style REPL. For all code in it, `import torch` gives trepl's engine.

With no program, trepl opens a session. If standard input is not a terminal, it
runs the statements there as if typed, and writes their transcript."""
_COMMANDS = """\
commands (each has its own --help):
  check             replay transcripts and show the differences
  doctor            report on the C extension, compilers, the GPU and Jupyter
  install-gpu       install PyCUDA, NVRTC and cuBLAS, for a real GPU
  install-kernel    register the Python and Lua kernels with Jupyter

environment:
  TREPL_GPU         auto (the default), cuda, emulator or off
  TREPL_NATIVE      0 does without the C extension, and 1 insists on it
  TREPL_INSTRUCTION_SET
                    avx512, avx2 or baseline; the default is the best
  TREPL_STARTUP     the file that a terminal session runs first; empty for none
  TREPL_AS_TORCH    1 makes `torch` trepl in any Python, as for trepl's children
  NO_COLOR          if set, no colour"""

_NOT_SCRIPTS = {
    ".trepl": "`trepl check FILE` replays a transcript, and `trepl < FILE` runs its statements",
    ".luarepl": "`trepl check FILE` replays a transcript",
    ".ipynb": "open a notebook in Jupyter, with the kernel trepl",
}

# The statuses that a shell gives to a command that SIGINT or SIGPIPE has ended.
_INTERRUPTED = 130
_OUTPUT_CLOSED = 141


def main() -> int:
    try:
        try:
            return _dispatch(sys.argv[1:])
        finally:
            with suppress(AttributeError, ValueError):  # The user has replaced or closed it.
                sys.stdout.flush()
    except InputError as error:
        print(f"trepl: {error}", file=sys.stderr)
        return 2
    except BrokenPipeError as error:
        if not is_closed_output(error):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Python flushes once more as it exits.
        return _OUTPUT_CLOSED


def _dispatch(arguments: list[str]) -> int:
    try:
        match arguments:
            case ["check", *rest]:
                return _check(rest)
            case ["doctor", *rest]:
                return _doctor(rest)
            case ["install-gpu", *rest]:
                return _install_gpu(rest)
            case ["install-kernel", *rest]:
                return _install_kernel(rest)
    except KeyboardInterrupt:
        return _INTERRUPTED

    count = _count_own_arguments(arguments)
    options = _parser().parse_args(arguments[:count])
    if (options.file or "").lower().endswith((".cu", ".cpp")):
        return _run_cuda(options, arguments[count:])
    if options.nvcc or options.unchecked:
        raise InputError("--nvcc and --unchecked are for a FILE.cu")
    if options.lua or options.libraries or (options.file or "").lower().endswith(".lua"):
        return _run_lua(options, arguments[count:])
    return _run_python(options, arguments[count:])


def _run_python(options: Namespace, arguments: list[str]) -> int:
    if options.pytorch:
        _require_pytorch()
        from trepl.display.arrays import show_foreign

        show_foreign(True)
        pycuda_finder.install()
    else:
        imports.install()
    if program := _program(options, arguments):
        process = os.getpid()
        program.run(then_interact=options.interact)
        if not options.interact or os.getpid() != process:  # A forked child gets no prompt.
            return 0
    namespace = program.namespace if program else set_up_session()
    return _interact(Interpreter(namespace), options)


def _require_pytorch() -> None:
    imports.uninstall()  # This process may be a session's child.
    if not imports.has_pytorch():
        raise InputError("--pytorch needs PyTorch, which is not installed (pip install torch)")


def _run_cuda(options: Namespace, arguments: list[str]) -> int:
    from trepl.session.cuda_programs import run_cuda

    if options.interact:
        raise InputError("-i is for Python and Lua: to use kernels in a session, see %%cuda?")
    return run_cuda(options.file, options.nvcc or [], arguments, not options.unchecked)


def _run_lua(options: Namespace, arguments: list[str]) -> int:
    from trepl.lua.command import run_lua

    if options.module is not None or options.pytorch:
        raise InputError(f"{'--pytorch' if options.pytorch else '-m'} is for Python, not Lua")
    result = run_lua(options.file, options.code, arguments, options.libraries, options.interact)
    return _interact(result, options) if isinstance(result, Language) else result


def _parser() -> ArgumentParser:
    parser = ArgumentParser(
        "trepl",
        usage=_USAGE,
        description=_DESCRIPTION,
        epilog=_COMMANDS,
        formatter_class=RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("file", nargs="?", metavar="FILE", help="a script; - is standard input")
    parser.add_argument("-c", "-e", dest="code", help="run CODE")
    parser.add_argument("-m", dest="module", help="run MODULE as a script")
    parser.add_argument("-i", dest="interact", action="store_true", help="then open a session")
    parser.add_argument("--lua", action="store_true", help="speak Torch7, as FILE.lua does")
    parser.add_argument(
        "-l",
        dest="libraries",
        action="append",
        default=[],
        metavar="NAME",
        help="require NAME; implies --lua",
    )
    parser.add_argument("--pytorch", action="store_true", help="let `torch` be real PyTorch")
    parser.add_argument("--nvcc", action="append", metavar="WORDS", help="flags and more sources")
    parser.add_argument("--unchecked", action="store_true", help="emulate FILE.cu for speed")
    parser.add_argument("--vi", action="store_true", help="edit with vi's keys")
    parser.add_argument("-V", "--version", action="version", version=f"trepl {version.trepl}")
    return parser


def _count_own_arguments(arguments: list[str]) -> int:
    """As with Python, all that follows the program belongs to it, options too."""
    for index, argument in enumerate(arguments):
        if index and re.fullmatch(r"-i*l|--nvcc", arguments[index - 1]):
            continue
        if re.fullmatch(r"-i*[cem]|--", argument):
            return index + 2
        if re.match(r"-i*[cem]|-$|(?!-)", argument):
            return index + 1
    return len(arguments)


def _program(options: Namespace, arguments: list[str]) -> programs.Program | None:
    if options.code is not None:
        return programs.from_code(options.code, ["-c", *arguments])
    if options.module is not None:
        return programs.from_module(options.module, arguments)
    if options.file == "-":
        return programs.from_code(read_standard_input(), ["-", *arguments], "<stdin>")
    if options.file is not None:
        if advice := _NOT_SCRIPTS.get(Path(options.file).suffix.lower()):
            raise InputError(f"{options.file} is not a script: {advice}")
        return programs.from_file(options.file, arguments)
    return None


def _interact(language: Language, options: Namespace) -> int:
    if not (sys.stdin and sys.stdout):
        raise InputError("a session needs standard input and output, and one of them is closed")
    if sys.stdin.isatty():
        _open_terminal(language, options)
        return 0

    from trepl.session.scripted import run_scripted

    try:
        return run_scripted(read_standard_input(), language)
    except KeyboardInterrupt:
        return _INTERRUPTED
    except OSError as error:  # A statement's own errors are caught earlier.
        if is_closed_output(error):
            raise
        raise InputError(f"cannot write the transcript: {error.strerror}") from None


def _open_terminal(language: Language, options: Namespace) -> None:
    # Imports make no garbage, and collections during them would take a tenth of the start-up.
    may_freeze = not options.interact  # What a program has made must stay collectable.
    if may_freeze:
        gc.disable()
    from trepl.session.magics.vi import editing
    from trepl.terminal.repl import Repl

    if may_freeze:
        gc.freeze()
        gc.enable()
    _escape_unencodable_output()
    editing.vi = options.vi
    Repl(language).run()


def _check(arguments: list[str]) -> int:
    from trepl.session.check import check_files

    parser = ArgumentParser(
        "trepl check",
        description="Replay each transcript in a new session. Exit with 1 if any output differs.",
        allow_abbrev=False,
    )
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    parser.add_argument("--update", action="store_true", help="show and rewrite what differs")
    parser.add_argument("--pytorch", action="store_true", help="replay on real PyTorch")
    options = parser.parse_intermixed_args(arguments)
    if options.pytorch:
        _require_pytorch()
    _escape_unencodable_output()
    return check_files(options.files, options.update, ["--pytorch"] * options.pytorch)


def _doctor(arguments: list[str]) -> int:
    from trepl.terminal.doctor import report

    description = "Report on what trepl needs, with cures. Exit with 1 if something is broken."
    ArgumentParser("trepl doctor", description=description).parse_args(arguments)
    _escape_unencodable_output()
    return report()


def _escape_unencodable_output() -> None:
    """What the output's encoding lacks is escaped, and raises no error."""
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def _install_gpu(arguments: list[str]) -> int:
    from trepl.gpu.card.libcuda import Release
    from trepl.gpu.install import DEFAULT_PARTS, PARTS, InstallError, install

    parser = ArgumentParser(
        "trepl install-gpu",
        description="Install what a real GPU needs into this environment, to suit the driver."
        " It needs no CUDA toolkit, and changes none of NVIDIA's wheels that are installed.",
        allow_abbrev=False,
    )
    parts = f"any of {', '.join(PARTS)}; the default is {', '.join(DEFAULT_PARTS)}"
    parser.add_argument("parts", nargs="*", metavar="PART", help=parts)
    parser.add_argument("--cuda", metavar="VERSION", help="for another driver, such as 12.4")
    options = parser.parse_intermixed_args(arguments)
    chosen, release = [part.lower() for part in options.parts], None
    if unknown := [part for part in chosen if part not in PARTS]:
        parser.error(f"there is no part {unknown[0]!r}: choose from {', '.join(PARTS)}")
    if options.cuda is not None:
        if not (numbers := re.fullmatch(r"(\d\d)(?:\.(\d+))?", options.cuda)):
            parser.error(f"--cuda takes a version such as 12.4: got {options.cuda!r}")
        release = Release(int(numbers[1]), int(numbers[2] or 0))
    _escape_unencodable_output()
    try:
        install(chosen or DEFAULT_PARTS, release)
    except InstallError as error:
        print(f"trepl: {error}", file=sys.stderr)
        return 1
    return 0


def _install_kernel(arguments: list[str]) -> int:
    from trepl.jupyter.install import install_kernels

    parser = ArgumentParser(
        "trepl install-kernel",
        description="Register this environment's trepl as Jupyter kernels, for Python and Lua.",
        allow_abbrev=False,
    )
    place = parser.add_mutually_exclusive_group()
    place.add_argument("--user", action="store_true", help="for all your Jupyters (the default)")
    place.add_argument("--sys-prefix", action="store_true", help="in this environment")
    place.add_argument("--prefix", metavar="FOLDER", help="in the environment at FOLDER")
    options = parser.parse_args(arguments)
    folders = install_kernels(sys.prefix if options.sys_prefix else options.prefix)
    for kernel, folder in folders.items():
        print(f"Installed the {kernel} kernel in {folder}")
    return 0
