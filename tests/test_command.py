"""The version, and completion in a real bash."""

import os
import pty
import select
import subprocess

import stillframe
from harness import ROOT, TIMEOUT


def test_the_program_the_package_and_the_changelog_have_one_version():
    output = subprocess.check_output([ROOT / "bin/stillframe", "--version"], text=True)
    assert output == f"stillframe {stillframe.__version__}\n"
    assert f"\n## {stillframe.__version__}" in (ROOT / "CHANGELOG.md").read_text()


def test_tab_completes_commands_flags_and_files_in_bash(tmp_path):
    (tmp_path / "settings.yaml").touch()
    keyboard, terminal = pty.openpty()
    env = {"PATH": f"{ROOT / 'bin'}:{os.environ['PATH']}", "TERM": "dumb", "HOME": str(tmp_path)}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    with subprocess.Popen(
        ["bash", "--norc", "-i"], cwd=tmp_path, env=env, start_new_session=True, **streams
    ) as bash:

        def press(keys, shows):
            os.write(keyboard, keys)
            screen = b""
            while shows not in screen:
                assert select.select([keyboard], [], [], TIMEOUT)[0], screen
                screen += os.read(keyboard, 4096)

        try:
            press(b"source <(stillframe completion bash); PS1=ready$((1+1))\n", b"ready2")
            press(b"stillframe ser\t--wareh\tw --conf\tsett\t", b"serve --warehouse w --config settings.yaml")
        finally:
            bash.kill()
            os.close(keyboard)
            os.close(terminal)
