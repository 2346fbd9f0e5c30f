"""Arithmetic on scalars and tuples.

Nothing here branches on a value or calls `math`, so the same source runs interpreted and compiles
to vector instructions. Quaternions are scalar-first and turn body axes into world axes.
"""

Vector = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]
Rotation = tuple[Vector, Vector, Vector]  # Rows: north, east and down, each in body axes.


def clamp(x: float, limit: float) -> float:
    return min(max(x, -limit), limit)


def sqrt(x: float) -> float:
    root: float = x**0.5
    return root


def tanh(x: float) -> float:
    """A rational curve within 0.024 of tanh, which reaches 1 at 3 with zero slope."""
    x = clamp(x, 3.0)
    return x * (27.0 + x * x) / (27.0 + 9.0 * x * x)


def add(a: Vector, b: Vector) -> Vector:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


def subtract(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


def scale(a: Vector, factor: float) -> Vector:
    return a[0] * factor, a[1] * factor, a[2] * factor


def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def shorten(a: Vector, length: float) -> Vector:
    """The vector, cut to `length` if it is longer."""
    return scale(a, length / max(sqrt(dot(a, a)), length))


def follow(lagged: Vector, target: Vector, share: float) -> Vector:
    """One step of a first-order lag, which closes `share` of the gap."""
    return add(lagged, scale(subtract(target, lagged), share))


def rotation_of(attitude: Quaternion) -> Rotation:
    w, x, y, z = attitude
    return (
        (1.0 - 2.0 * (y * y + z * z), 2.0 * (x * y - w * z), 2.0 * (x * z + w * y)),
        (2.0 * (x * y + w * z), 1.0 - 2.0 * (x * x + z * z), 2.0 * (y * z - w * x)),
        (2.0 * (x * z - w * y), 2.0 * (y * z + w * x), 1.0 - 2.0 * (x * x + y * y)),
    )


def to_world(rotation: Rotation, body: Vector) -> Vector:
    return dot(rotation[0], body), dot(rotation[1], body), dot(rotation[2], body)


def to_body(rotation: Rotation, world: Vector) -> Vector:
    north, east, down = rotation
    return add(add(scale(north, world[0]), scale(east, world[1])), scale(down, world[2]))


def turn(attitude: Quaternion, angle_body_rad: Vector) -> Quaternion:
    """The attitude after a small turn about the body axes."""
    w, x, y, z = attitude
    # Two terms of tan(angle / 2) / angle keep fast pirouettes exact.
    a, b, c = scale(angle_body_rad, 0.5 + dot(angle_body_rad, angle_body_rad) * (1.0 / 24.0))
    w, x, y, z = (
        w - x * a - y * b - z * c,
        x + w * a + y * c - z * b,
        y + w * b + z * a - x * c,
        z + w * c + x * b - y * a,
    )
    unit = 1.0 / sqrt(w * w + x * x + y * y + z * z)
    return w * unit, x * unit, y * unit, z * unit
