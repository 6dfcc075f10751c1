"""Follows a page of the manual as its reader would, and compares what happens with what the page shows.

A `console` block has commands after `$ `, each with its output, and a `pycon` block is a Python session. A block after
`<!-- file: NAME -->` is saved under that name. In an output, `...` stands for any text.
With FIRECUBE_UPDATE_PAGES=1, a command's output that no longer fits is written into the page.
"""

import doctest
import os
import pty
import re
import subprocess
from contextlib import chdir, suppress
from dataclasses import dataclass, field
from pathlib import Path

BLOCK = re.compile(r"(?:<!-- file: (?P<file>\S+) -->\n)?```(?P<language>\w+)\n(?P<body>.*?)```", re.S)
COMMAND = re.compile(r"^\$ (?P<command>(?:.*\\\n)*.*)\n(?P<output>(?:(?!\$ ).*\n)*)", re.M)
LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
# The pages show the working folder under this name.
HOME = "/data"
# Durations, sizes, clock times of the run and the ids of snapshots differ from one run to the next.
VOLATILE = re.compile(
    r"\b\d[\d.]* ?(ms|s|B|kB|MB)\b(/s)?|\b[\d.]+x\b|\b20(2[5-9]|[3-9]\d)-\d\d-\d\d[T ][\d:]+Z?|\b[0-9A-Z]{20}\b"
)


def on_a_terminal(command, folder, env):
    """Return the exit code of a command, and the text that it leaves on the screen."""
    screen, terminal = pty.openpty()
    argv = ["bash", "-o", "pipefail", "-c", "stty cols 120; " + command]
    with subprocess.Popen(argv, cwd=folder, env=env, stdin=terminal, stdout=terminal, stderr=terminal) as process:
        os.close(terminal)
        written = b""
        with suppress(OSError):  # Linux ends a terminal's output with an error.
            while more := os.read(screen, 1 << 16):
                written += more
    os.close(screen)
    # A progress bar is wiped by going back to the start of its line.
    lines = [line.rpartition("\r")[2].rstrip() for line in written.decode().split("\r\n")]
    return process.returncode, "\n".join(lines)


def fits(shown, actual):
    return doctest.OutputChecker().check_output(VOLATILE.sub("#", shown), VOLATILE.sub("#", actual), LOOSELY)


@dataclass
class Visit:
    """One reader of one page. `servers` has the address on loopback that stands in for each public one."""

    folder: Path
    binary: str
    servers: dict = field(default_factory=dict)
    names: dict = field(default_factory=dict)
    updating: bool = bool(os.environ.get("FIRECUBE_UPDATE_PAGES"))

    def follow(self, page):
        programs = self.folder.parent / "bin"
        programs.mkdir()
        (programs / "firecube").symlink_to(self.binary)
        self.env = {**os.environ, "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}
        text = BLOCK.sub(self.block, page.read_text())
        if self.updating:
            page.write_text(text)

    def block(self, block):
        if block["file"]:
            (self.folder / block["file"]).write_text(block["body"])
        elif block["language"] == "console":
            return f"```console\n{COMMAND.sub(self.command, block['body'])}```"
        elif block["language"] == "pycon":
            self.session(block["body"])
        return block[0]

    def command(self, step):
        command = step["command"]
        for public, local in self.servers.items():
            command = command.replace(public, local)
        assert not re.search(r"\w://(?!127\.0\.0\.1:)", command), f"this would leave the machine: {command}"
        code, output = on_a_terminal(command, self.folder, self.env)
        for public, local in {**self.servers, HOME: str(self.folder)}.items():
            output = output.replace(local, public)
        if self.updating:
            return step[0] if fits(step["output"], output) else f"$ {step['command']}\n{output}"
        assert fits(step["output"], output), f"$ {command}\n{output}"
        shows_an_error = re.search(r"^firecube: ", step["output"], re.M) is not None
        assert code == shows_an_error, f"$ {command}\nexit {code}"
        return step[0]

    def session(self, text):
        test = doctest.DocTestParser().get_doctest(text, self.names, "the page", None, 0)
        with chdir(self.folder):
            result = doctest.DocTestRunner(optionflags=LOOSELY).run(test, clear_globs=False)
        self.names = test.globs
        assert self.updating or not result.failed, text
