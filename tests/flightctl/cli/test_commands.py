import re
import shutil

import pytest

from flightctl.cli.main import main
from flightctl.files import write_stored
from flightctl.link.ports import open_port
from hil.bench.clocks import pseudo_terminal


def test_learn_is_identify_then_train_and_a_seed_repeats(
    log_file, identified, policy_file, tmp_path
):
    write_stored(model_file := tmp_path / "model.json", identified.model)

    def policy(*command, seed):
        options = f"--output={tmp_path / 'policy.json'}", f"--seed={seed}", f"--start={policy_file}"
        assert main([*map(str, command), *options, "--evaluations=320"]) == 0
        return (tmp_path / "policy.json").read_bytes()

    assert (
        policy("learn", log_file, seed=1)
        == policy("train", model_file, seed=1)
        != policy("train", model_file, seed=2)
    )


def test_it_tells_its_version(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert re.fullmatch(r"flightctl \d+\.\d+\.\d+\n", capsys.readouterr().out)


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
        ("identify {log} -o {policy}", "would replace a policy"),
        ("bicycle balance -o {policy}", "would replace a policy"),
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
        ("hil run line --junit policy.json", "Name it FILE.xml"),
        ("report {log} -o policy.json", "Name it FILE.html"),
        ("estimate {log} -o flight.tlog.1", "Name it FILE.csv"),
        ("export {log} -o out.mcap --message ATTITUDE", "Name it FILE.csv."),
        ("export {log} -o out.csv --message absent", "holds no message"),
        ("fly udpout:127.0.0.1:9 --policy {policy} --forward 99999", "as 14550 or HOST:14550"),
    ],
)
def test_bad_input_gets_one_message(
    command,
    cause,
    log_file,
    model_file,
    policy_file,
    tmp_path,
    tmp_path_factory,
    monkeypatch,
    capsys,
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty.tlog").touch()
    policy_file = shutil.copy(policy_file, tmp_path_factory.mktemp("kept"))
    with pseudo_terminal() as (_, busy), open_port(busy):
        names = {"log": log_file, "model": model_file, "policy": policy_file, "busy": busy}
        assert main([word.format(**names) for word in command.split()]) == 2
    output = capsys.readouterr()
    assert (output.out, output.err.count("\n")) == ("", 1)
    assert cause in output.err
    assert [path.name for path in tmp_path.iterdir()] == ["empty.tlog"]
