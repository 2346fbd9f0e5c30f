import json
import subprocess

import pytest

from flightctl.cli.main import main
from flightctl.link.ports import open_port
from flightctl.logs.recording import read_recording
from hil.bench.clocks import pseudo_terminal
from tests.flightctl.logs.test_recording import differences
from tests.helpers import COMMAND, flightctl


def test_learn_is_identify_then_train_and_a_seed_repeats(
    log_file, model_file, policy_file, tmp_path
):
    def policy(*command, seed):
        options = f"--output={tmp_path / 'policy.json'}", f"--seed={seed}", f"--start={policy_file}"
        assert main([*map(str, command), *options, "--evaluations=320"]) == 0
        return (tmp_path / "policy.json").read_bytes()

    assert (
        policy("learn", log_file, seed=1)
        == policy("train", model_file, seed=1)
        != policy("train", model_file, seed=2)
    )


def test_the_demo_beats_its_pilot(tmp_path):
    done = flightctl("demo", "--out", tmp_path, "--seconds", 4, "--evaluations", 4000, "--json")
    facts = json.loads(done.stdout)
    assert (done.returncode, facts["held"]) == (0, True), done.stderr
    assert facts["error_m"] < 0.12 < facts["pilot_error_m"]
    assert "scripted pilot" in (tmp_path / "hover.html").read_text()
    assert differences((tmp_path / "flight.tlog").read_bytes()) == 0


def test_fly_releases_the_sticks_when_it_is_terminated(policy_file, model_file, tmp_path):
    def start(*arguments):
        return subprocess.Popen([*COMMAND, *arguments, "--json"], stdout=subprocess.PIPE, text=True)

    with start("hil", "serve", f"--model={model_file}") as bench:
        try:
            port, log = json.loads(bench.stdout.readline())["port"], tmp_path / "flight.tlog"
            with start("fly", port, f"--policy={policy_file}", f"--log={log}") as runtime:
                events = [json.loads(runtime.stdout.readline())["event"] for _ in range(2)]
                runtime.terminate()
                events += [json.loads(line)["event"] for line in runtime.stdout]
        finally:
            bench.terminate()
    assert events[:4] == ["ready", "engaged", "stopping", "released"]
    assert runtime.returncode == 0
    stopping = next(call for call in read_recording(log.read_bytes())[1] if call.signals)
    assert stopping.sent[0][10:18] == bytes(8)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("learn absent.tlog -o out.json", "No such file"),
        ("learn empty.tlog -o out.json", "is empty"),
        ("learn . -o out.json", "not a file"),
        ("learn {policy} -o out.json", "a JSON file"),
        ("learn {log} -o {log}", "would replace"),
        ("learn {log} -o empty.tlog", "never overwritten"),
        ("learn {log} -o absent/out.json", "folder is missing"),
        ("train {policy} -o out.json", "not a model"),
        ("train {log} -o out.json", "not a flightctl model"),
        ("fly absent --policy {policy}", "no such port"),
        ("fly empty.tlog --policy {policy}", "cannot open it as a port"),
        ("fly udp:127.0.0.1 --policy {policy}", "no port number"),
        ("fly {busy} --policy {policy}", "busy"),
        ("fly {busy} --policy {model}", "not a policy"),
        ("fly absent --policy {policy} --maneuver loop", "no such manoeuvre"),
        ("fly absent --policy {policy} --maneuver nose-in-circle --speed 9", "proved for"),
        ("hil serve --port {busy}", "busy"),
        ("hil run absent", "no such scenario"),
    ],
)
def test_bad_input_gets_one_message(
    command, cause, log_file, model_file, policy_file, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty.tlog").touch()
    with pseudo_terminal() as (_, busy), open_port(busy):
        names = {"log": log_file, "model": model_file, "policy": policy_file, "busy": busy}
        assert main([word.format(**names) for word in command.split()]) == 2
    output = capsys.readouterr()
    assert (output.out, output.err.count("\n")) == ("", 1)
    assert cause in output.err
    assert [path.name for path in tmp_path.iterdir()] == ["empty.tlog"]
