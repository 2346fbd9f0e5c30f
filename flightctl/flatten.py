"""Plain functions, made three times as fast in the interpreter.

Most of their time goes on calls and tuples, and in flight on the cache misses that those cause.
Since they never branch on a value, one run on symbols records all of their arithmetic. That is
written out again as one straight function. Its results are the same but for the last bit of a
root, and a term with a weight of zero is left out, even if it would not be finite.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

Result = TypeVar("Result")
Operator = Callable[["Term", Any], Any]

MATH = {name: getattr(math, name) for name in ("inf", "nan", "sqrt", "cos", "sin")}
LOCAL = re.compile(r"\bx\d+")
LONGEST_LINE = 400  # Python's parser limits the depth of brackets.


def flatten(function: Callable[..., Result], *constants: object) -> Callable[..., Result]:
    """As `functools.partial`, for a function whose other arguments are numbers, tables or tuples.

    It takes milliseconds, so call it before the flight.
    """
    assert isinstance(function, FunctionType)
    program = Program()
    *kinds, _ = list(get_type_hints(function).values())[len(constants) :]
    arguments = [program.symbols(kind) for kind in kinds]
    result = _traceable(function)(*constants, *arguments)
    source = program.source(function.__name__, arguments, result)
    scope: dict[str, Any] = {"__name__": function.__module__, "new": tuple.__new__}
    scope |= MATH | program.classes
    exec(compile(source, f"<{function.__name__}, flattened>", "exec"), scope)
    flat: Callable[..., Result] = scope[function.__name__]
    return flat


def _operator(sign: str, neutral: float | None = None) -> tuple[Operator, Operator]:
    """From the left and from the right. A weight of zero, or a neutral number, costs nothing."""

    def apply(a: Any, b: Any) -> Any:
        if b == neutral or (a == neutral and sign in "+*"):
            return a if b == neutral else b
        if sign == "*" and 0 in (a, b):
            return 0.0
        # The interpreter is quickest where both are floats.
        a, b = (one if isinstance(one, Term) else float(one) for one in (a, b))
        return _term(f"{{0}} {sign} {{1}}", a, b)

    return apply, lambda a, b: apply(b, a)


class Term:
    """A number that is not known yet, and how to compute it."""

    __add__, __radd__ = _operator("+", 0.0)
    __sub__, __rsub__ = _operator("-", 0.0)
    __mul__, __rmul__ = _operator("*", 1.0)
    __truediv__, __rtruediv__ = _operator("/", 1.0)
    __lt__, __gt__ = _operator("<")

    def __init__(self, program: "Program", form: str, operands: tuple[Any, ...] = ()) -> None:
        self.program, self.form, self.operands = program, form, operands

    def __pow__(self, power: float) -> Any:
        return _term("sqrt({0})", self) if power == 0.5 else NotImplemented

    def __neg__(self) -> Any:
        return _term("-{0}", self)

    def __abs__(self) -> Any:
        return _term("-{0} if {0} < 0.0 else {0}", self)

    def __getitem__(self, index: Any) -> Any:
        return _term("{0}[{1}]", self, index)

    def __bool__(self) -> bool:
        raise TypeError("a plain function may not branch on a value")

    __iter__ = None  # Or Python would index it for ever.


def _term(form: str, *operands: Any) -> Term:
    program = next(one.program for one in operands if isinstance(one, Term))
    return program.terms.setdefault((form, operands), Term(program, form, operands))


class Program:
    def __init__(self) -> None:
        self.terms: dict[object, Term] = {}  # Each after its operands, and none twice.
        self.classes: dict[str, type] = {}
        self._texts: dict[Term, str] = {}

    def symbols(self, kind: Any) -> Any:
        if hasattr(kind, "_fields"):
            return kind(*map(self.symbols, get_type_hints(kind).values()))
        if get_origin(kind) is tuple and ... not in get_args(kind):
            return tuple(map(self.symbols, get_args(kind)))
        symbol = Term(self, "")
        self._texts[symbol] = f"x{len(self._texts)}"
        return symbol

    def source(self, name: str, arguments: list[Any], result: Any) -> str:
        uses = Counter(_terms_in(result))
        for term in reversed(self.terms.values()):
            for i, operand in enumerate(term.operands if uses[term] else ()):
                uses[operand] += term.form.count(f"{{{i}}}")
        lines = [f"def {name}({', '.join(f'a{i}' for i in range(len(arguments)))}):"]
        lines += [f"{self._target(one, uses)} = a{i}" for i, one in enumerate(arguments)]
        for term in filter(uses.get, self.terms.values()):
            text = term.form.format(*map(self._text, term.operands))
            if uses[term] > 1 or len(text) > LONGEST_LINE:
                self._texts[term] = f"x{len(self._texts)}"
                lines.append(f"{self._texts[term]} = {text}")
            else:
                self._texts[term] = f"({text})"
        return "\n ".join(_with_fewer_names([*lines, f"return {self._text(result)}"]))

    def _target(self, value: Any, uses: Counter[Term]) -> str:
        if not any(map(uses.get, _terms_in(value))):
            return "_"
        if isinstance(value, Term):
            return self._texts[value]
        return f"({', '.join(self._target(one, uses) for one in value)},)"

    def _text(self, value: Any) -> str:
        if isinstance(value, Term):
            return self._texts[value]
        if not isinstance(value, tuple):
            return f"({value if isinstance(value, int) else float(value)})"
        text, kind = f"({''.join(f'{self._text(one)}, ' for one in value)})", type(value)
        if kind is tuple:
            return text
        self.classes[kind.__name__] = kind
        return f"new({kind.__name__}, {text})"


def _with_fewer_names(lines: list[str]) -> Iterator[str]:
    """A name serves again after its last use, and so does the memory of its number."""
    last = {name: at for at, line in enumerate(lines) for name in LOCAL.findall(line)}
    renamed: dict[str, str] = {}
    free: list[str] = []
    for at, line in enumerate(lines):
        names = dict.fromkeys(LOCAL.findall(line))
        free += [renamed[name] for name in names if last[name] == at]
        renamed.update({one: free.pop() if free else one for one in names if one not in renamed})
        yield LOCAL.sub(lambda found: renamed[found[0]], line)


def _terms_in(value: Any) -> Iterator[Term]:
    if isinstance(value, Term):
        yield value
    elif isinstance(value, tuple):
        for part in value:
            yield from _terms_in(part)


def _symbolic(builtin: Callable[..., Any], form: str) -> Callable[..., Any]:
    def apply(*values: Any) -> Any:
        if len(values) > 2:
            raise TypeError("min and max take two numbers here")
        return _term(form, *values) if [*_terms_in(values)] else builtin(*values)

    return apply


BUILTINS = {
    "min": _symbolic(min, "{1} if {1} < {0} else {0}"),
    "max": _symbolic(max, "{1} if {1} > {0} else {0}"),
    "int": _symbolic(int, "int({0})"),
    "cos": _symbolic(math.cos, "cos({0})"),
    "sin": _symbolic(math.sin, "sin({0})"),
    "round": _symbolic(round, "round({0})"),
}


def _traceable(function: FunctionType) -> FunctionType:
    """A copy that, like all that it calls, finds the BUILTINS which take symbols."""
    scope = function.__globals__ | BUILTINS
    for name in names_in(function.__code__) - BUILTINS.keys():
        if isinstance(called := scope.get(name), FunctionType):
            scope[name] = _traceable(called)
    return FunctionType(function.__code__, scope)


def names_in(code: CodeType) -> set[str]:
    """Those that it may look up, also within its comprehensions."""
    inner = (names_in(const) for const in code.co_consts if isinstance(const, CodeType))
    return set(code.co_names).union(*inner)
