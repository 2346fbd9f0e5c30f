"""The error that a user can put right."""


class InputError(Exception):
    """Bad input or usage. Commands print it as one message and exit with 2."""

    def __init__(self, subject: object, cause: str, remedy: str) -> None:
        super().__init__(subject, cause, remedy)
        self.cause = cause

    def __str__(self) -> str:
        return "{}: {}. {}.".format(*self.args)
