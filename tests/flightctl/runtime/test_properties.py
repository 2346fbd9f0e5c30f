"""What must hold whatever arrives, and whenever."""

from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from flightctl.control.policy import read_policy
from flightctl.link.framer import KNOWN, V2_START, sealed
from flightctl.runtime.calls import Signal
from flightctl.runtime.setup import Setup
from flightctl.safety.events import Event
from tests.flightctl.runtime.rig import ACRO, ALT_HOLD, LOITER, RELEASE, Rig

SETUP = Setup(read_policy(Path(__file__).parents[2] / "released" / "1" / "policy.json"))
UNTOUCHED = (65535,) * 4 + (0,) * 10
# All that the core reads but RC_CHANNELS, whose switch the test itself must know.
READ = (0, 1, 20, 21, 22, 23, 24, 30, 32, 75, 76, 77, 193)


class Runtime(RuleBasedStateMachine):
    @initialize(mode=st.sampled_from([ACRO, LOITER]), start_ms=st.sampled_from([0, 2**32 - 2000]))
    def engaged(self, mode, start_ms):
        self.rig = Rig(SETUP, mode)
        self.rig.stamp_ms = start_ms
        assert self.rig.engage()[-1] != RELEASE
        self.allowed, self.seen_low, self.state_s = True, False, self.rig.now_s

    def check(self, overrides):
        for pulses_us in overrides:
            assert pulses_us[4:] == UNTOUCHED
            if pulses_us[:4] == RELEASE:
                self.allowed = False
            else:
                assert self.allowed
                assert all(1000 <= pulse <= 2000 for pulse in pulses_us[:4])

    def deliver(self, data, whole=True):
        if whole and (switch_us := self.rig.switch_us):
            self.allowed = switch_us == 2000 and (self.allowed or self.seen_low)
            self.seen_low = switch_us == 1000 or (self.seen_low and switch_us == 1500)
        self.check(self.rig.deliver(data))

    @rule(steps=st.integers(1, 70))
    def fly(self, steps):
        for _ in range(steps):
            self.deliver(self.rig.burst())
        self.state_s = self.rig.now_s

    @rule(switch_us=st.sampled_from([0, 1000, 1500, 2000]))
    def move_the_switch(self, switch_us):
        self.rig.switch_us = switch_us
        self.fly(1)

    @rule()
    def engage_again(self):
        self.rig.row, self.rig.signals = [0.0, 0.0, -10.0, *[0.0] * 9], Signal.NONE
        self.move_the_switch(1000)
        self.fly(110)
        self.move_the_switch(2000)
        self.fly(5)

    @rule(field=st.integers(0, 11), value=st.floats(width=32) | st.floats(-0.25, 0.25, width=32))
    def upset(self, field, value):
        self.rig.row[field] = value

    @rule(pulses_us=st.tuples(*[st.integers(800, 2200)] * 4))
    def move_the_sticks(self, pulses_us):
        self.rig.pilot_us = pulses_us

    @rule(steps=st.integers(1, 30))
    def silence(self, steps):
        for _ in range(steps):
            self.rig.burst()
            self.deliver(b"", whole=False)

    @rule(local_s=st.floats(0, 5), stamp_ms=st.integers(-(10**6), 10**6) | st.integers(-30, 30))
    def leap(self, local_s, stamp_ms):
        self.rig.now_s += local_s
        self.rig.stamp_ms += stamp_ms
        self.deliver(b"", whole=False)

    @rule(noise=st.binary(max_size=40), cut=st.integers(0, 200))
    def noise_and_a_split_read(self, noise, cut):
        data = noise.replace(b"\xfd", b"\xfd\xff") + self.rig.burst()
        self.allowed |= self.seen_low
        self.check(self.rig.deliver(data[:cut]))
        self.deliver(data[cut:])
        self.state_s = self.rig.now_s

    @rule(message_id=st.sampled_from(READ), system=st.sampled_from([1, 255]), data=st.data())
    def nonsense_with_a_good_checksum(self, message_id, system, data):
        payload = data.draw(st.binary(min_size=1, max_size=KNOWN[message_id][1]))
        start = V2_START.pack(len(payload), 0, system, 1, message_id)
        self.deliver(sealed(message_id, start + payload), whole=False)

    @rule(mode=st.sampled_from([ACRO, ALT_HOLD, LOITER]))
    def change_mode(self, mode):
        self.rig.mode = mode

    @rule(signal=st.sampled_from([Signal.NONE, *Signal]))
    def signal(self, signal):
        self.rig.signals = signal

    @invariant()
    def no_command_outlives_the_state(self):
        if self.rig.now_s - self.state_s > 0.2:
            assert self.rig.overrides[-1][:4] == RELEASE

    @invariant()
    def every_engagement_ends_before_the_next(self):
        turns = [one for one in self.rig.events if one in (Event.ENGAGED, Event.RELEASED)]
        assert turns == ([Event.ENGAGED, Event.RELEASED] * len(turns))[: len(turns)]


TestRuntime = Runtime.TestCase
TestRuntime.settings = settings(max_examples=50, stateful_step_count=20)
