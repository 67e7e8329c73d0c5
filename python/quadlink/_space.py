"""The types of parameter, and how a space of them is written in a job."""
import collections.abc
import math
import numbers
from dataclasses import dataclass, field, fields
from typing import Any, Iterable, Mapping, Union, cast

from ._worker import Layout


@dataclass(frozen=True)
class Parameter:
    """`when` is a condition on other parameters, such as 'kernel == "rbf"'. Where it does not hold, the
    parameter is absent from the function's dict. `count`, where a type has it, makes a list of so many."""

    when: str | None = field(default=None, kw_only=True)

    def _type(self) -> dict[str, Any]:
        raise NotImplementedError

    def keys(self) -> dict[str, Any]:
        """The parameter as a job has it."""
        named = {each.name: getattr(self, each.name) for each in fields(self) if each.kw_only}
        if named.pop("log", False):
            named["scale"] = "log"
        return self._type() | {key: value for key, value in named.items() if value is not None}


@dataclass(frozen=True)
class Real(Parameter):
    """A float from `low` to `high`. With `log`, every power of ten gets the same attention."""

    low: float
    high: float
    log: bool = field(default=False, kw_only=True)
    step: float | None = field(default=None, kw_only=True)
    count: int | None = field(default=None, kw_only=True)

    def _type(self) -> dict[str, Any]:
        return {"real": [self.low, self.high]}


@dataclass(frozen=True)
class Integer(Parameter):
    """An int from `low` to `high`, both included."""

    low: int
    high: int
    log: bool = field(default=False, kw_only=True)
    step: int | None = field(default=None, kw_only=True)
    count: int | None = field(default=None, kw_only=True)

    def _type(self) -> dict[str, Any]:
        return {"integer": [self.low, self.high]}


@dataclass(frozen=True)
class Values(Parameter):
    """One of these numbers, which rise or fall. Neighbours in the list are taken to be alike."""

    values: Iterable[float]
    count: int | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        object.__setattr__(self, "values", tuple(self.values))

    def _type(self) -> dict[str, Any]:
        return {"values": self.values}


@dataclass(frozen=True)
class Boolean(Parameter):
    """True or False."""

    count: int | None = field(default=None, kw_only=True)

    def _type(self) -> dict[str, Any]:
        return {"boolean": True}


@dataclass(frozen=True)
class Choice(Parameter):
    """One of these, which have no order. They may be any objects, and the function gets the object."""

    options: Iterable[Any]
    count: int | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        if isinstance(self.options, (str, set, frozenset)):
            raise TypeError(f'Choice takes a list, as in Choice(["cg", "gmres"]), not {self.options!r}')
        object.__setattr__(self, "options", tuple(self.options))

    def by_label(self) -> dict[str, Any]:
        """The options under the texts by which tables and conditions know them."""
        labelled: dict[str, Any] = {}
        for place, option in enumerate(self.options):
            label = _label_of(option)
            if label in labelled and not (isinstance(option, str) and isinstance(labelled[label], str)):
                label = f"{label}_{place}"
            if label in labelled:
                raise ValueError(f"Choice has {label!r} twice")
            labelled[label] = option
        return labelled

    def _type(self) -> dict[str, Any]:
        return {"choice": list(self.by_label())}


@dataclass(frozen=True)
class Bits(Parameter):
    """A list of so many 0s and 1s."""

    size: int

    def _type(self) -> dict[str, Any]:
        return {"bits": self.size}


@dataclass(frozen=True)
class Permutation(Parameter):
    """The numbers below `size`, as a list in some order."""

    size: int

    def _type(self) -> dict[str, Any]:
        return {"permutation": self.size}


@dataclass(frozen=True)
class Sequence(Parameter):
    """A str of these letters, or of "amino-acids". `length` is a number, or the shortest and the longest."""

    letters: str
    length: int | tuple[int, int]
    sites: Any = field(default=None, kw_only=True)
    exchange: Any = field(default=None, kw_only=True)
    indels: float | None = field(default=None, kw_only=True)

    def _type(self) -> dict[str, Any]:
        return {"sequence": self.letters, "length": self.length}


@dataclass(frozen=True)
class Network(Parameter):
    """A feed-forward network, whose weights are searched. The function gets a quadlink.Policy to call."""

    inputs: int
    hidden: int | Iterable[int] = ()
    outputs: int = 1
    activation: str = "tanh"
    output_activation: str = "tanh"
    spread: float | None = None
    bound: float | None = None

    def __post_init__(self) -> None:
        hidden = self.hidden if isinstance(self.hidden, collections.abc.Iterable) else [self.hidden]
        object.__setattr__(self, "hidden", () if (hidden := tuple(hidden)) == (0,) else hidden)

    def shape(self) -> str:
        """As quadlink.Policy takes it."""
        hidden = "".join(f" {int(units)}:{self.activation}" for units in cast(Iterable[int], self.hidden))
        return f"{int(self.inputs)}{hidden} {int(self.outputs)}:{self.output_activation}"

    def _type(self) -> dict[str, Any]:
        keys = {each.name: getattr(self, each.name) for each in fields(self) if not each.kw_only}
        return {"network": {key: value for key, value in keys.items() if value is not None}}


Space = Union[Mapping[str, Any], Iterable[Any]]


def _label_of(option: Any) -> str:
    """It must be the same in every process, so it cannot hold an address."""
    if isinstance(option, (str, numbers.Number)):
        return str(option)
    label = str(getattr(option, "__name__", None) or repr(option))
    return type(option).__name__ if " at 0x" in label or len(label) > 60 or "\n" in label else label


def _parameter_of(name: str, given: Any, is_bound: bool) -> Parameter:
    if isinstance(given, Parameter):
        return given
    ends = tuple(given) if isinstance(given, collections.abc.Iterable) else ()
    # In a dict, a list of two numbers may as well be meant as a choice.
    if (is_bound or isinstance(given, tuple)) and len(ends) == 2:
        if all(isinstance(end, numbers.Real) and math.isfinite(end) for end in ends):
            return Real(float(ends[0]), float(ends[1]))
        if is_bound:
            raise ValueError(f"the bounds of {name} must be two finite numbers, not {given!r}")
    raise TypeError(f"{name} must be a parameter, such as quadlink.Real(0, 1), quadlink.Integer(2, 12) or "
                    f'quadlink.Choice(["a", "b"]), not {given!r}')


def read_space(space: Space) -> tuple[dict[str, Any], Layout]:
    """Gives the job's `parameters`, and how their values become the function's argument."""
    if hasattr(space, "lb") and hasattr(space, "ub"):
        space = zip(space.lb, space.ub)
    if isinstance(space, collections.abc.Mapping):
        named = {name: _parameter_of(f"space[{name!r}]", each, False) for name, each in space.items()}
    elif isinstance(space, collections.abc.Iterable) and not isinstance(space, str):
        named = {f"x{place}": _parameter_of(f"x{place}", each, True) for place, each in enumerate(space)}
    else:
        raise TypeError(f"the space must be a dict of parameters or a list of bounds, not {space!r}")
    is_array = not isinstance(space, collections.abc.Mapping)
    if not named or not all(isinstance(name, str) for name in named):
        raise ValueError("the space needs at least one parameter, and each name must be a str")
    for name, each in named.items():
        if is_array and (not isinstance(each, (Real, Integer, Values)) or each.count or each.when):
            raise TypeError(f"a list of bounds holds only single numbers, so for {name} use a dict")
    choices = {name: each.by_label() for name, each in named.items() if isinstance(each, Choice)}
    layout = Layout(
        array=list(named) if is_array else None,
        choices={name: options for name, options in choices.items()
                 if any(type(option) is not str or option != label for label, option in options.items())})
    if networks := {name: each.shape() for name, each in named.items() if isinstance(each, Network)}:
        layout["networks"] = networks
    return {name: each.keys() for name, each in named.items()}, layout


def label_in(name: str, options: dict[str, Any], value: Any) -> Any:
    for label, option in options.items():
        if option is value or (isinstance(option, bool) == isinstance(value, bool)
                               and getattr(equal := option == value, "shape", ()) == () and equal):
            return label
    if isinstance(value, list):
        return [label_in(name, options, item) for item in value]
    raise ValueError(f"{value!r} is not among the choices of {name}")


def write_params(layout: Layout, params: Any) -> dict[str, Any]:
    """The reverse of the worker's `argument_of`."""
    if layout["array"] is not None and not isinstance(params, collections.abc.Mapping):
        if len(params) != len(layout["array"]):
            raise ValueError(f"a point needs {len(layout['array'])} numbers, not {len(params)}")
        return dict(zip(layout["array"], params))
    if not hasattr(params, "items"):
        raise TypeError(f"parameters are given as a dict, as the function takes them, not as {params!r:.200}")
    return {name: label_in(name, layout["choices"][name], value) if name in layout["choices"] else value
            for name, value in params.items()}
