from hypothesis import given
from hypothesis import strategies as st

from flightctl.link.pulses import stick_of
from flightctl.link.radio import Radio


@given(st.integers(0, 2**32 - 1), st.integers(1, 8), st.integers(-9, 9), st.integers(0, 3))
def test_sticks_are_found_by_their_stamps(stamp_ms, steps, jitter_ms, ahead):
    radio = Radio()
    for step in range(-8, ahead):
        radio.stamped.appendleft(((stamp_ms + 20 * step + jitter_ms) % 2**32, (1500 + step,) * 4))
    expected = [(stick_of(1500 + step),) * 4 for step in range(-steps, 0)]
    assert radio.sticks_before(stamp_ms, steps) == expected
