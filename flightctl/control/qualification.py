"""What a policy was proved for, as its file records it."""

from flightctl.errors import InputError
from flightctl.model.dynamics import Part
from flightctl.paths.maneuver import Demands


class Margins(Part, frozen=True):
    """How far one channel can change before its loop rings, up to the end of what is tried."""

    lowest_gain: float
    highest_gain: float
    added_delay_s: float


class Proof(Part, frozen=True):
    """One course, flown on every refitted model in fresh scenarios."""

    course: str
    envelope: Demands
    wind_mps: float
    flights: int
    failures: int
    error_m: float  # RMS distance from the path: the median flight's.


class Qualification(Part, frozen=True):
    passed: bool
    failures: list[str]
    margins: dict[str, Margins]
    proofs: list[Proof]

    @property
    def spare_delay_s(self) -> float:
        return min((one.added_delay_s for one in self.margins.values()), default=0.0)

    def lines(self) -> list[str]:
        lines = [
            f"{proof.course.capitalize()}: {proof.flights - proof.failures} of {proof.flights} "
            f"flights passed in up to {proof.wind_mps:g} m/s of wind, "
            f"typically {proof.error_m:.3f} m off."
            for proof in self.proofs
        ]
        lines += [
            f"{name.capitalize()}: steady from {one.lowest_gain:g} to {one.highest_gain:g} times "
            f"its gain, and with {1000 * one.added_delay_s:.0f} ms more delay."
            for name, one in self.margins.items()
        ]
        if not self.passed:
            return [*lines, f"NOT qualified, and `fly` will refuse it: {'; '.join(self.failures)}."]
        proved = ", ".join(proof.course for proof in self.proofs if not proof.failures)
        return [*lines, f"Qualified, on the model, for: {proved}."]

    def require(self, policy_name: object, demands: Demands) -> None:
        """Refuse a policy that failed, and a path that asks for more than it was proved for."""
        if not self.passed:
            cause = f"it failed its qualification: {'; '.join(self.failures)}"
            raise InputError(policy_name, cause, "Learn again, from more or better flight")
        proved = [proof.envelope for proof in self.proofs if not proof.failures]
        if not any(envelope.covers(demands) for envelope in proved):
            known = ", or ".join(f"({one})" for one in proved if one != Demands()) or "hover alone"
            cause = f"the path asks for {demands}, and this policy is proved for {known}"
            raise InputError(
                policy_name, cause, "Fly it more gently, by --speed or the limits in its file"
            )
