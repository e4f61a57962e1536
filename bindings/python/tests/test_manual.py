"""The manual's examples, run as they are printed."""

import doctest
import os
import re
import subprocess
import sysconfig

from support import PATIENCE, ROOT


def test_the_examples_print_what_the_manual_shows(monkeypatch):
    monkeypatch.chdir(ROOT)
    text = (ROOT / "docs/python.md").read_text().replace("```", "")
    examples = doctest.DocTestParser().get_doctest(text, {}, "python.md", None, 0)
    failed, tried = doctest.DocTestRunner().run(examples)
    assert failed == 0 < tried


def test_the_command_prints_what_the_manual_shows(monkeypatch):
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    text = (ROOT / "docs/python.md").read_text()
    ((line, shown),) = re.findall(r"```console\n\$ (.*)\n([^`]*)", text)
    printed = subprocess.check_output(line, shell=True, text=True, timeout=PATIENCE, cwd=ROOT)
    assert printed == shown
