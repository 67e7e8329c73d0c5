import pickle
from pathlib import Path

import numpy
import pytest
import quadlink

SPACE = {"policy": quadlink.Network(inputs=2, hidden=[3], outputs=1, output_activation="linear"),
         "gain": quadlink.Real(0.5, 2)}


def xor_error(p):
    rows, wanted = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    return sum((p["gain"] * answer[0] - goal) ** 2 for answer, goal in zip(p["policy"](rows), wanted))


def test_a_policy_takes_a_row_or_a_batch():
    policy = quadlink.Policy("2 2:relu 1:linear", [1, 2, 3, -1, -1, 0, 10, 100, 0.5])
    assert policy([1, 2]) == [80.5] and policy([(1, 2), (-4, 0)]) == [[80.5], [400.5]]
    assert policy(numpy.array([1, 2])).tolist() == [80.5]
    assert policy(numpy.array([[1, -4], [2, 0]], dtype="float32").T).tolist() == [[80.5], [400.5]]
    assert pickle.loads(pickle.dumps(policy)) == policy
    for wrong in ([1], [[1, 2, 3]], numpy.zeros((2, 3)), numpy.float64(1)):
        with pytest.raises(ValueError, match="takes 2 inputs"):
            policy(wrong)
    with pytest.raises(ValueError, match="has 3 weights, not 1"):
        quadlink.Policy("2 1", [0])


def test_a_function_gets_the_network_that_is_saved():
    result = quadlink.minimize(lambda p: abs(p["policy"]([1, 2])[0] - p["gain"]), SPACE, evaluations=30, seed=1,
                               workers=1, out="run")
    policy = result.params["policy"]
    assert abs(policy([1, 2])[0] - result.params["gain"]) == result.value
    assert quadlink.load("run").params == result.params
    policy.save("again.json")
    assert Path("again.json").read_text() == Path("run/model.json").read_text()


def test_a_study_learns_xor_and_takes_a_policy_as_a_guess():
    study = quadlink.Study(SPACE, seed=1)
    for _ in range(1000):
        for trial in study.ask(1):
            study.tell(trial, xor_error(trial.params))
    assert study.best.value < 0.01
    assert quadlink.Study(SPACE, seed=2, start=[study.best]).ask(1)[0].params == study.best.params
