"""What is particular to the EyeLink, and that its fake agrees with the installed pylink."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path

import fakes
import pytest

from feargen.configs.errors import DeviceError
from feargen.hardware import eyelink
from feargen.hardware.eyelink_files import last_validation
from feargen.hardware.interfaces import Calibration

pytest_plugins = ["fakes.fixtures"]

ESCAPE, LEFT, RETURN, CTRL, ALT = 0xFF1B, 0xFF51, 0xFF0D, 2, 4


@pytest.fixture
def host(plug_in):
    return plug_in().tracker


@pytest.fixture
def window():
    return fakes.Window()


@pytest.fixture
def tracker(host, window):
    tracker = fakes.open_eyelink(window)
    tracker.open_file("RUN1")
    yield tracker
    tracker.close()


@pytest.mark.parametrize("address", ["", "100.1.1", "1.2.3.999"])
def test_a_missing_address_is_never_dialled(host, address):
    with pytest.raises(DeviceError, match=r"tracker\.address in rig\.toml"):
        fakes.open_eyelink(None, address=address)
    assert host.dialled == []


def test_each_failure_to_connect_names_its_remedy(host):
    host.refused = {"sample_rate"}
    with pytest.raises(DeviceError, match=r"'sample_rate = 2000'.*rig\.toml"):
        fakes.open_eyelink(None, sample_rate_hz=2000)
    host.lose_link()
    with pytest.raises(DeviceError, match=r"No tracker answers.*cable"):
        fakes.open_eyelink(None)
    del sys.modules["pylink"].EyeLink
    with pytest.raises(DeviceError, match="pip install sr-research-pylink"):
        fakes.open_eyelink(None)


def test_the_settings_are_applied_and_recorded(host, tracker):
    expected = {
        "screen_pixel_coords": "0 0 1599 1199",
        "screen_phys_coords": "-203.5 153.0 203.5 -153.0",
        "screen_distance": "523 523",
        "active_eye": "RIGHT",
        "sample_rate": "1000",
        "calibration_type": "HV13",
        "saccade_velocity_threshold": "30",
        "saccade_acceleration_threshold": "8000",
        "saccade_motion_threshold": "0.1",
    }
    tracker.calibrate()
    assert host.settings.items() >= expected.items()
    assert set(host.messages("RUN1")) >= {f"SETTING {k} = {v}" for k, v in expected.items()}


@pytest.mark.parametrize("name", ["", "NINECHARS", "a b", "é", "a.EDF", "../a", "a\n"])
def test_a_bad_name_never_reaches_the_tracker(tracker, name, tmp_path):
    tracker.stop()
    for call in (tracker.open_file, lambda name: tracker.fetch(name, tmp_path)):
        with pytest.raises(DeviceError, match="1 to 8 letters"):
            call(name)


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([], None),
        (["calibrate"], None),
        (["calibrate", "validate", "calibrate"], None),
        (["validate"], Calibration(1.4, 2.5)),
        (["calibrate", "validate", "calibrate", "validate"], Calibration(0.2, 0.4)),
    ],
)
def test_only_a_new_validation_of_the_last_calibration_counts(host, tracker, steps, expected):
    assert tracker.calibrate() == Calibration(0.31, 0.62)
    host.operator, host.errors = [steps], [(1.4, 2.5), (0.2, 0.4)]
    assert tracker.calibrate() == expected


def test_an_old_calibration_file_is_not_believed(host, tracker):
    tracker.calibrate()
    old = host.files["FEARCAL.EDF"]
    host.operator = [[lambda: host.files.update({"FEARCAL.EDF": old})]]
    with pytest.raises(DeviceError, match="old FEARCAL"):
        tracker.calibrate()


def test_the_runs_file_keeps_the_validation_and_earlier_messages_with_their_times(host, tracker):
    tracker.message("early")
    sent = host.now_ms()
    host.operator = [[lambda: time.sleep(0.4), "calibrate", "validate"]]
    tracker.calibrate()
    (stamp, _, early), (_, _, validation) = host.files["RUN1.EDF"][-2:]
    assert stamp - int(early.removesuffix(" early")) == pytest.approx(sent, abs=150)
    assert validation.startswith("!CAL VALIDATION HV13 R RIGHT GOOD ERROR 0.31 avg. 0.62 max")


@pytest.mark.parametrize(
    ("file", "eye", "errors"),
    [
        ("eyelinkio_test_raw.edf", "left", (0.29, 0.65)),
        ("eyelinkio_test_raw.edf", "right", None),
        ("eyelinkreader_example.edf", "right", (0.31, 0.48)),
        ("pypillometry_test.edf", "right", None),
        ("pypillometry_events.asc", "right", (0.49, 0.83)),
    ],
)
def test_validations_are_read_from_real_files(real_data, file, eye, errors):
    found = last_validation((real_data / "eyelink" / file).read_bytes(), eye)
    if errors is None:
        assert found is None
    else:
        assert found[1] == Calibration(*errors)
        assert re.fullmatch(r"!CAL VALIDATION .* pix\.", found[0])


def test_escape_leaves_both_screens_and_other_keys_go_to_the_tracker(host, window, tracker):
    events = window.winHandle
    events.press(ord("p"))
    keys = [(ord("c"), 0), (RETURN, 0), (LEFT, ALT), (ord("="), 0), (0xFFE1, 0), (ESCAPE, 0)]
    host.operator = [[lambda: events.pending.extend(keys), "wait"]]
    assert tracker.calibrate() is None
    assert host.keys == [(ord("c"), 0), (13, 0), (0x4B00, 256), (ord("+"), 0)]
    host.drift = ["fail", "wait"]
    assert not tracker.check_drift()
    host.graphics.draw_cal_target = lambda x, y: events.press(ESCAPE)
    assert not tracker.check_drift()
    assert (events.unhandled, events.handlers) == ([(ord("p"), 0)], [])
    assert window.mouseVisible and window.autoLog and window.recordFrameIntervals


@pytest.mark.parametrize("where", ["terminal", "window"])
def test_ctrl_c_gets_out_of_the_set_up_screen(host, window, tracker, where):
    presses = {
        "terminal": lambda: signal.raise_signal(signal.SIGINT),
        "window": lambda: window.winHandle.press(ord("c"), CTRL),
    }
    handler = signal.getsignal(signal.SIGINT)
    host.operator = [[presses[where], "wait"]]
    with pytest.raises(KeyboardInterrupt):
        tracker.calibrate()
    assert (signal.getsignal(signal.SIGINT), window.winHandle.handlers) == (handler, [])
    with pytest.raises(DeviceError, match="no file"):
        tracker.start()
    assert tracker.calibrate()
    tracker.start()
    assert host.open_name == "RUN1.EDF"


def test_no_request_to_quit_is_swallowed_by_the_set_up_screen(host, tracker):
    def quit_(*_):
        raise KeyboardInterrupt

    host.operator = [[lambda: signal.raise_signal(signal.SIGTERM), "calibrate", "validate"]]
    before = signal.signal(signal.SIGTERM, quit_)
    try:
        with pytest.raises(KeyboardInterrupt):
            tracker.calibrate()
        assert signal.getsignal(signal.SIGTERM) is quit_
    finally:
        signal.signal(signal.SIGTERM, before)


def test_a_link_lost_on_the_set_up_screen_fails(host, tracker):
    host.operator = [["calibrate", "validate", host.lose_link, "wait"]]
    with pytest.raises(DeviceError, match="lost"):
        tracker.calibrate()


def test_nothing_can_reopen_a_file_that_has_a_recording(host, tracker, tmp_path):
    tracker.start()
    for call in (tracker.calibrate, tracker.start, lambda: tracker.fetch("RUN1", tmp_path)):
        with pytest.raises(DeviceError, match="Stop it first"):
            call()
    tracker.stop()
    tracker.calibrate()
    assert b"START" in tracker.fetch("RUN1", tmp_path).read_bytes()


def test_the_wrong_eye_silence_and_a_stopped_recording_are_noticed(host, tracker, monkeypatch):
    host.settings["active_eye"] = "LEFT"
    with pytest.raises(DeviceError, match="not following the right eye"):
        tracker.start()
    host.settings["active_eye"] = "RIGHT"
    assert tracker.gaze()
    host.sends_samples = False
    assert tracker.gaze()
    monkeypatch.setattr(eyelink, "SILENCE_S", -1)
    with pytest.raises(DeviceError, match="no gaze"):
        tracker.gaze()
    host.end_recording()
    with pytest.raises(DeviceError, match="stopped recording"):
        tracker.gaze()


@pytest.mark.parametrize("fault", ["fail", "short", "empty", "garbage"])
def test_a_bad_transfer_is_retried_and_never_kept(host, tracker, tmp_path, fault):
    tracker.stop()
    host.transfers = [fault] * 5
    with pytest.raises(DeviceError, match="3 tries"):
        tracker.fetch("RUN1", tmp_path)
    assert list(tmp_path.iterdir()) == []
    path = tracker.fetch("RUN1", tmp_path)
    assert path.read_bytes() == host.asc("RUN1.EDF")
    assert list(tmp_path.iterdir()) == [tracker.fetch("RUN1", tmp_path)]


def test_a_real_edf_keeps_its_suffix(host, tracker, tmp_path):
    tracker.stop()
    host.asc = lambda name: b"SR_RESEARCH_1000FILE\n"
    assert tracker.fetch("RUN1", tmp_path).name == "RUN1.edf"


def test_a_recording_cut_off_by_a_lost_link_can_be_fetched_later(host, tracker, tmp_path):
    tracker.start()
    tracker.message("kept")
    host.lose_link()
    tracker.close()
    host.linked = True
    assert b"kept" in fakes.open_eyelink(None).fetch("RUN1", tmp_path).read_bytes()


def run_script(name, home, *launcher):
    """In a process of its own, where the real libraries cannot mix with the fakes."""
    tests = Path(__file__).parent
    environment = os.environ | {"HOME": str(home), "APPDATA": str(home), "PYTHONPATH": str(tests)}
    command = [*launcher, sys.executable, "-m", f"fakes.{name}", str(home)]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=200)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.skipif(not find_spec("pylink"), reason="needs the lab extra")
def test_the_fakes_agree_with_the_installed_libraries(tmp_path):
    run_script("against_vendors", tmp_path)


@pytest.mark.skipif(
    not (find_spec("pylink") and shutil.which("xvfb-run") and shutil.which("xdotool")),
    reason="needs the lab extra, Xvfb and xdotool",
)
def test_the_set_up_screen_in_a_real_window(tmp_path):
    run_script("in_a_window", tmp_path, "xvfb-run", "-a", "-s", "-screen 0 800x600x24")
