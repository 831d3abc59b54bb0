"""What every caller of `run_child` relies on."""

import os
import select
import sys

import pytest

from adapters.process import TooMuchOutputError, run_child


def python(code, **options):
    return run_child([sys.executable, "-IS", "-c", f"import os, stat, sys; {code}"], 30, **options)


def test_long_input_and_both_outputs_do_not_block_each_other():
    echo = ["tee", "/dev/stderr"]
    assert run_child(echo, 30, stdin=b"a\r\n" * 100_000, capture_stderr=True) == (0, "a\n" * 100_000, "a\n" * 100_000)


def test_errors_are_dropped_unless_they_are_asked_for():
    assert python("sys.exit('a secret')") == (1, "", "")


def test_without_input_a_child_sees_no_pipe():
    assert python("print(stat.S_ISFIFO(os.fstat(0).st_mode))").stdout == "False\n"


def test_a_child_leaves_the_session_unless_it_keeps_the_terminal():
    assert int(python("print(os.getsid(0))").stdout) != os.getsid(0)
    assert int(python("print(os.getsid(0))", keep_terminal=True).stdout) == os.getsid(0)


@pytest.mark.parametrize("keep_terminal", [False, True])
def test_time_and_output_are_bounded(keep_terminal):
    with pytest.raises(TimeoutError, match="timed out"):
        run_child(["sleep", "600"], 0.05, keep_terminal=keep_terminal)
    with pytest.raises(TooMuchOutputError):
        run_child(["yes"], 30, max_bytes=1000, keep_terminal=keep_terminal)


@pytest.mark.parametrize(("kill_leftovers", "heard"), [(False, b"alive\n"), (True, b"")])
def test_what_a_finished_child_started_lives_on_unless_it_is_to_be_killed(tmp_path, kill_leftovers, heard):
    os.mkfifo(tmp_path / "pipe")
    pipe = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    script = "exec >pipe; (until [ -e go ]; do sleep 0.02; done; echo alive) &"
    run_child(["sh", "-c", script], 30, cwd=tmp_path, capture_stdout=False, kill_leftovers=kill_leftovers)
    (tmp_path / "go").touch()
    select.select([pipe], [], [], 10)
    assert os.read(pipe, 10) == heard
    os.close(pipe)
