"""A network's forward pass, by the calls of <quadlink/policy.h>."""
import os
from ctypes import byref, c_double, c_void_p
from typing import Any, Iterable

from ._library import check, library


class Policy:
    """A network with its weights, as a function gets it for a quadlink.Network. Call it on one observation, or
    on a batch with a row for each. A numpy array gives an array, and a list gives a list.

    `shape` is text, such as "6 8 1" or "6 8:relu 1:linear", in which a layer is tanh unless it says otherwise.
    """

    __module__ = "quadlink"

    def __init__(self, shape: str, weights: Iterable[float]) -> None:
        self._shape, self._weights = shape, tuple(map(float, weights))
        self._library, self._free = library(), []  # type: Any, list[c_void_p]
        self._free.append(self._new_handle())
        self.inputs: int = self._library.ql_policy_input_count(self._free[0])
        self.outputs: int = self._library.ql_policy_output_count(self._free[0])

    def _new_handle(self) -> c_void_p:
        handle, count = c_void_p(), len(self._weights)
        check(self._library.ql_policy_new(self._shape.encode(), (c_double * count)(*self._weights), count,
                                          byref(handle)))
        return handle

    def _use(self, call: Any, *arguments: Any) -> Any:
        """A handle serves one thread at a time, so threads that meet get one each."""
        try:
            handle = self._free.pop()
        except IndexError:
            handle = self._new_handle()
        try:
            return call(handle, *arguments)
        finally:
            self._free.append(handle)

    def __del__(self) -> None:
        for handle in getattr(self, "_free", ()):
            self._library.ql_policy_free(handle)

    @property
    def shape(self) -> str:
        return self._shape

    @property
    def weights(self) -> list[float]:
        """Layer after layer, and in each layer unit after unit: its inputs' weights, and then its bias."""
        return list(self._weights)

    def tolist(self) -> list[float]:
        """The weights, which is how a guess or a known result gives a network."""
        return self.weights

    def _refuse(self, found: Any) -> ValueError:
        return ValueError(f"the network takes {self.inputs} inputs, or rows of as many, not {found}")

    def _run_array(self, observations: Any) -> Any:
        import numpy
        given = numpy.asarray(observations, dtype=float)
        if given.shape[-1:] != (self.inputs,):
            raise self._refuse(f"an array of shape {given.shape}")
        rows = given.size // self.inputs
        answers = (c_double * (rows * self.outputs))()
        self._use(self._library.ql_policy_run_rows, given.tobytes(), rows, answers)
        return numpy.frombuffer(memoryview(answers)).reshape(*given.shape[:-1], self.outputs)

    def __call__(self, observation: Any) -> Any:
        if hasattr(observation, "__array__"):
            return self._run_array(observation)
        if len(observation) > 0 and hasattr(observation[0], "__len__") and not isinstance(observation[0], str):
            return [self(row) for row in observation]
        if len(observation) != self.inputs:
            raise self._refuse(len(observation))
        answers = (c_double * self.outputs)()
        self._use(self._library.ql_policy_run_rows, (c_double * self.inputs)(*observation), 1, answers)
        return answers[:]

    def save(self, path: "str | os.PathLike[str]") -> None:
        """Writes it as a model.json, which `quadlink predict` and `quadlink export` read."""
        check(self._use(self._library.ql_policy_save, os.fsencode(path)))

    def __reduce__(self) -> tuple[Any, ...]:
        return Policy, (self._shape, self._weights)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Policy) and (self._shape, self._weights) == (other._shape, other._weights)

    def __hash__(self) -> int:
        return hash((self._shape, self._weights))

    def __repr__(self) -> str:
        return f"<Policy {self._shape}, with {len(self._weights)} weights>"
