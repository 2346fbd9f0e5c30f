"""The other end of the serial line. From the inside out:

- A `World` is an aircraft with its sensors, autopilot and pilot: bytes in, bytes out.
- A `Trial` plays a `Script` on a world, over two faulty `Line`s. Its `Witness` hears the runtime,
  and its `Truth` sees the aircraft.
- A clock steps a trial: `lockstep` against a flight core, or `real_time` on a port.
- A `Scenario` is a script with its expectations. The `Bench` turns it into a `Case` for each
  manoeuvre and weather, which holds a `Sortie` for each seed.
- Each sortie is judged as `Flown`, and each case as an `Outcome`: one row of the `report`.
"""
