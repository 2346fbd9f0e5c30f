import json
import math
import subprocess
import sys

import msgspec
import pymap3d
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flightctl.errors import InputError
from flightctl.paths.geodesy import Site, offset_ned_m
from flightctl.paths.maneuver import choose
from flightctl.paths.mission import read_mission
from flightctl.paths.plan import Leg, Plan

SAMPLES = (
    "mavsdk_sample.plan",
    "mavsdk_survey.plan",
    "dronekit.waypoints",
    "copter_spline_mission.waypoints",
)
HOME = (47.4, 8.5, 400.0)
WAYPOINT, LOITER, TURNS, LOITER_TIME, RETURN, LAND, TAKEOFF, DELAY = 16, 17, 18, 19, 20, 21, 22, 93
WAIT, YAW, JUMP, SPEED, TAG, JUMP_TO_TAG = 112, 115, 177, 178, 600, 601


def order(command, *params):
    return (3, command, *params, *[0] * (7 - len(params)))


def place(north_m, east_m, altitude_m=20, command=WAYPOINT, params=(0, 0, 0, 0), frame=3):
    latitude, longitude, _ = pymap3d.ned2geodetic(north_m, east_m, 0, *HOME[:2], 0)
    return (frame, command, *params, float(latitude), float(longitude), altitude_m)


START, AWAY = place(0, 0), place(30, 0)


def waypoints(*items, home=HOME):
    rows = enumerate([(0, WAYPOINT, 0, 0, 0, 0, *home), *items])
    return "QGC WPL 110\n" + "".join("\t".join(map(str, (n, 0, *row, 1))) + "\n" for n, row in rows)


def places(plan):
    return [tuple(round(metres, 2) for metres in leg.to) for leg in plan.leg if leg.to]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("missions") / "mission"

    def read(contents):
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return read_mission(path)

    return read


@pytest.fixture
def sample(data):
    return json.loads((data / "formats" / "mavsdk_sample.plan").read_text())


@given(st.floats(-89, 89), st.floats(-180, 180), st.floats(-0.1, 0.1), st.floats(-0.1, 0.1))
def test_geodesy_agrees_with_pymap3d(latitude, longitude, north_deg, east_deg):
    origin, site = Site(latitude, longitude), Site(latitude + north_deg, longitude + east_deg)
    expected = pymap3d.geodetic2ned(*site, 0, *origin, 0)
    assert offset_ned_m(origin, site) == pytest.approx(expected, abs=1e-6)


def test_numpy_is_not_loaded():
    script = "import sys, flightctl.paths.mission; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


@pytest.mark.parametrize(
    ("name", "lines", "named"),
    [
        (SAMPLES[0], 3, [1, 3, 6]),
        (SAMPLES[1], 7, [1, 3, 5, 10, 13]),
        (SAMPLES[2], 5, [1]),
        (SAMPLES[3], 17, [1, 3, 4, 5, 6, 9, 11, 12, 13]),
    ],
)
def test_the_samples_load(data, name, lines, named):
    plan, notices = read_mission(data / "formats" / name)
    assert (plan.forward, len(places(plan))) == ("north", lines)
    assert [int(notice.split()[1]) for notice in notices] == named


def test_a_plan_gives_its_places_and_hover_speed(read, sample):
    takeoff, waypoint = (item["params"][4:6] for item in sample["mission"]["items"][:2])
    north, east, _ = pymap3d.geodetic2ned(*waypoint, 0, *takeoff, 0)
    sample["mission"]["plannedHomePosition"][0] += 0.001  # PX4 takes off to the item's own place.
    plan, _ = read(json.dumps(sample))
    assert plan.leg[0].to == pytest.approx((north, east, 0), abs=1e-6)
    assert plan.leg[0].speed_mps == plan.speed_mps == 5


def test_the_path_starts_at_the_first_waypoint(read):
    plan, notices = read(waypoints(place(100, 50), place(130, 10, 25)))
    assert (places(plan), notices) == ([(30, -40, 5)], [])


def test_a_take_off_starts_the_path_above_home(read):
    items = place(70, 70, 12, TAKEOFF), AWAY, place(30, 10)
    plan, [notice] = read(waypoints(*items))
    assert places(plan) == [(30, 0, 8), (30, 10, 8)]
    assert "12.0 m above home" in notice
    plan, [notice] = read(waypoints(*items, home=(0, 0, 0)))
    assert places(plan) == [(0, 10, 0)]
    assert "first waypoint" in notice


def test_a_take_off_that_is_drawn_under_the_ground_says_so(data):
    [notice] = read_mission(data / "formats" / "dronekit.waypoints")[1]
    assert "484.0 m below home" in notice


def test_a_take_off_in_the_air_only_climbs(read):
    plan, _ = read(waypoints(START, AWAY, place(5, 5, 10, TAKEOFF), place(5, 5, 26, TAKEOFF)))
    assert places(plan) == [(30, 0, 0), (30, 0, 6)]


def test_zeros_keep_the_position_or_the_height(read):
    plan, _ = read(waypoints(START, place(9, 0, 25), place(9, 7, 0), order(WAYPOINT, *[0] * 6, 30)))
    assert places(plan) == [(9, 0, 5), (9, 7, 5), (9, 7, 10)]


def test_home_relates_the_altitude_frames(read):
    assert places(read(waypoints(START, place(9, 0, 425, frame=0)))[0]) == [(9, 0, 5)]
    assert places(read(waypoints(place(0, 0, 415, frame=0), AWAY))[0]) == [(30, 0, 5)]
    with pytest.raises(InputError, match=r"item 2 .* home has no altitude"):
        read(waypoints(START, place(9, 0, 425, frame=0), home=(*HOME[:2], 0)))


def test_holds_and_delays_are_pauses(read):
    holds = place(0, 0, params=(3, 0, 0, 0)), place(9, 0, 20, LOITER_TIME, (7, 0, 0, 0))
    plan, _ = read(waypoints(*holds, order(DELAY, 2.5)))
    assert [leg.pause_s for leg in plan.leg] == [3, 0, 7, 2.5]


@pytest.mark.parametrize("way", [1, -1])
def test_loiter_turns_circle_from_the_nearest_point(read, way):
    circle = place(30, 0, 24, TURNS, (1.25, 0, way * 10, 0))
    plan, _ = read(waypoints(START, circle, order(WAYPOINT, *[0] * 6, 30)))
    assert places(plan) == [(20, 0, 4), (30, -way * 10, 10)]
    assert plan.leg[1].around == pytest.approx((30, 0), abs=0.01)
    assert plan.leg[1].arc_deg == way * 450


def test_a_relative_yaw_is_a_pirouette(read):
    plan, _ = read(waypoints(START, order(YAW, 90, 20, -1, 1), order(YAW, 45, 0, 1, 1)))
    assert (plan.leg, plan.turn_degps) == ((Leg(turn_deg=-90), Leg(turn_deg=45)), 20)


def test_speeds_hold_for_the_legs_after_them(read):
    slower = order(SPEED, 1, 1.5), order(SPEED, 3, 0.3)
    plan, _ = read(waypoints(START, AWAY, *slower, place(30, 4, 23), AWAY))
    assert [leg.speed_mps for leg in plan.leg] == pytest.approx([Plan().speed_mps, 1.5, 0.5])


@pytest.mark.parametrize("jump", [order(JUMP, 3, 2), order(JUMP_TO_TAG, 77, 2)])
def test_jumps_are_unrolled(read, jump):
    plan, notices = read(waypoints(START, order(TAG, 77), AWAY, place(0, 5), jump, START))
    assert (places(plan), notices) == ([(30, 0, 0), (0, 5, 0)] * 3 + [(0, 0, 0)], [])


@pytest.mark.parametrize("end", [order(LAND), order(RETURN), order(LOITER), order(JUMP, 5, 1)])
def test_items_that_are_never_reached_are_named(read, end):
    plan, notices = read(waypoints(START, AWAY, end, place(0, 50), order(WAYPOINT)))
    assert places(plan) == [(30, 0, 0)]
    assert "item 4 (NAV_WAYPOINT) is not flown: it is never reached" in notices


@pytest.mark.parametrize(
    ("item", "words"),
    [
        (order(YAW, 90, 0, 1, 0), "compass heading"),
        (order(WAIT, 5), "only the commands after it"),
        (order(DELAY, -1, 12, 30), "time of day"),
        (order(SPEED, 1, -1), "no speed"),
        (order(183, 9, 1900), "DO_SET_SERVO"),
        (order(WAYPOINT, 0, 0, 0, 90), "without its yaw"),
        (order(82), "straight line"),
    ],
)
def test_what_is_not_flown_is_named(read, item, words):
    plan, [notice] = read(waypoints(START, item, AWAY))
    assert len(plan.leg) == 1
    assert notice.startswith("item 2 (")
    assert words in notice


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.waypoints", waypoints(START, place(9, 0, 5))),
        ("a.toml", "leg = [{ around = [9, 0], arc_deg = 90, climb_m = -15 }, { to = [0, 0, 0] }]"),
    ],
    ids=["mission", "arc"],
)
def test_a_path_below_its_start_is_pointed_out_at_its_flown_size(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    [notice] = choose(str(tmp_path / name), size=2).notices
    assert "30.0 m below its start" in notice


def test_fences_rally_points_and_waits_are_named(read, sample):
    before = read(json.dumps(sample))[1]
    sample["geoFence"]["circles"] = [{"circle": {"center": HOME[:2], "radius": 50}}]
    sample["rallyPoints"]["points"] = [HOME]
    sample["mission"]["items"][1]["autoContinue"] = False
    wait, fence, rally = (n for n in read(json.dumps(sample))[1] if n not in before)
    assert ("autocontinue" in wait, "geofence" in fence, "rally" in rally) == (True, True, True)


@pytest.mark.parametrize(
    ("item", "words"),
    [
        (order(JUMP, 1, -1), "for ever"),
        (order(JUMP, 9, 1), "jumps to 9"),
        (order(JUMP, 1, 600), "over 1000 legs"),
        (order(JUMP, 3, 1e9), "over 20000 items"),
        (place(9, 0, frame=10), "terrain"),
        (place(9, 0, frame=1), "frame 1"),
        (place(11_000, 0), "11.0 km"),
        (order(WAYPOINT, 0, 0, 0, 0, -HOME[0], HOME[1] - 180, 20), "km from the start"),
        (order(WAYPOINT, 0, 0, 0, 0, 474_000_000, 85_000_000, 20), "in degrees"),
        (order(WAYPOINT, 0, 0, 0, 0, math.nan, 8.5, 20), "in degrees"),
        (order(WAYPOINT, 1e5), "pause_s"),
        (order(SPEED, 1, 500), "beyond"),
        (order(TURNS, 1), "radius"),
        (order(94), "NAV_PAYLOAD_PLACE"),
        (order(179), "DO_SET_HOME"),
        (order(12345), "command 12345"),
    ],
)
def test_what_would_change_the_route_is_refused(read, item, words):
    with pytest.raises(InputError, match=words) as refusal:
        read(waypoints(START, AWAY, item))
    assert "item " in refusal.value.cause


def test_a_pattern_without_stored_waypoints_is_refused(read, sample):
    sample["mission"]["items"].insert(
        2, {"type": "ComplexItem", "complexItemType": "StructureScan"}
    )
    with pytest.raises(InputError, match=r"entry 3 .*StructureScan"):
        read(json.dumps(sample))


@pytest.mark.parametrize(
    "save",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\t", "  "),
        lambda text: text.replace(".", ","),
        lambda text: "\n# Field 2\n" + text.replace("\n", "\t\n\t\t\n"),
        lambda text: text.lower().rstrip(),
    ],
)
def test_files_as_people_save_them_read_the_same(read, save):
    text = waypoints(START, AWAY, order(DELAY, 2.5), order(LAND))
    assert read(save(text)) == read(text)


@pytest.mark.parametrize(
    ("save", "words"),
    [
        (lambda text: text.encode("utf-16"), "not UTF-8"),
        (lambda text: text.replace("\t", ";"), "line 2 .* tabs or spaces"),
        (lambda text: text[:-4], "line 4 .* has 11"),
        (lambda text: text.replace("\t20\t", "\t1,200\t"), "line 3 .* commas"),
        (lambda text: text.replace("\n2\t", "\n3\t"), "line 4 .* out of sequence"),
        (lambda text: text.replace("\t16\t", "\t22\t", 1), "home position's row"),
        (lambda text: text.replace("\t20\t", "\t0\t", 1), "item 1 .* lacks"),
        (lambda text: text.partition("\n")[2], "QGC WPL 110"),
        (lambda text: text.partition("\n")[0], "never leaves"),
    ],
)
def test_a_damaged_file_is_refused_with_its_cause(read, save, words):
    with pytest.raises(InputError, match=words):
        read(save(waypoints(START, AWAY)))


def assert_valid_or_refused(read, contents):
    try:
        plan, _ = read(contents)
    except InputError:
        return
    assert msgspec.json.decode(msgspec.json.encode(plan), type=Plan) == plan


@pytest.mark.parametrize("name", SAMPLES)
@given(share=st.floats(0, 1), cut=st.integers(0, 20), patch=st.binary(max_size=3))
def test_no_damage_gives_a_traceback(read, data, name, share, cut, patch):
    whole = (data / "formats" / name).read_bytes()
    at = int(share * len(whole))
    assert_valid_or_refused(read, whole[:at] + patch + whole[at + cut :])


COMMANDS = st.sampled_from([WAYPOINT, TURNS, TAKEOFF, DELAY, YAW, JUMP, SPEED, JUMP_TO_TAG])
PARAMS = st.lists(st.integers(-2, 4) | st.floats(), min_size=4, max_size=4)


@given(st.lists(st.builds(place, st.integers(0, 9), st.just(0), st.floats(), COMMANDS, PARAMS)))
def test_no_numbers_give_a_traceback(read, items):
    assert_valid_or_refused(read, waypoints(START, *items))
