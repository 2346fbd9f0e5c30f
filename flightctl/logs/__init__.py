"""Flight logs: writing them, reading them, and flying them again.

`read` opens a file as the tables of `formats`, in which `streams` finds the state and the sticks.
From those come a `flight` to learn from, and an `overview` for the report, `export` and `whatif`.
`recording` writes flightctl's own logs, and `replay` checks them.
"""
