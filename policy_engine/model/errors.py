"""What a reader or function raises. The evaluator turns each into a finding."""


class EvaluationError(Exception):
    """Something could not be computed. The statement that needed it is `unavailable`."""

    def __init__(self, message: str, file: str | None = None, line: int | None = None) -> None:
        super().__init__(message)
        self.file = file
        self.line = line


class InputMissing(EvaluationError):
    """What a reader was asked for does not exist. The input is `unavailable`, unless it has a `default`."""


class InputInvalid(EvaluationError):
    """What a reader was asked for is malformed. The input is `failed`."""


class Breakdown(EvaluationError):
    """An error that is no result of cutting evidence down: a limit, a crash, an artifact that cannot be had.

    It could hide an attested failure, so it closes the gate in the second evaluation too.
    """


def is_breakdown(error: Exception) -> bool:
    """Fewer records can well mean an absent key or a division by zero. They explain no other Python error."""
    return isinstance(error, Breakdown) or not isinstance(error, EvaluationError | LookupError | ZeroDivisionError)


class Premature(BaseException):
    """Code that runs ahead of the plain order asked for something that would leave a trace in the verdict.

    It is no Exception, so that nothing takes it for an error of the policy's.
    """
