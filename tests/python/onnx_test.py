"""Exported models pass ONNX's checker, and onnxruntime agrees with `quadlink predict` on the table's own columns."""
import csv
import io
import json
import subprocess
from pathlib import Path

import numpy
import pytest

import quadlink
from quadlink._library import PROGRAM

onnx = pytest.importorskip("onnx")
onnxruntime = pytest.importorskip("onnxruntime")

ROWS = 150
STORED = Path(__file__).parents[1] / "cli" / "stored" / "format-1" / "runs"


def program(*arguments):
    return subprocess.run([PROGRAM, *map(str, arguments)], check=True, stdout=subprocess.PIPE, text=True).stdout


def write(path, columns):
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([list(columns), *zip(*columns.values())])


def tables():
    """The inputs to train on, their targets, and new inputs with what training never saw."""
    random = numpy.random.default_rng(1)
    x, stamp = random.normal(size=ROWS), 1.7e12 + random.uniform(0, 1000, ROWS)
    roof, zone = random.choice(["slate", "Tile", "tôle", ""], ROWS), random.choice([10, 20, 30], ROWS)
    days = numpy.datetime64("2021-01-01T00:00:00") + random.integers(0, 3 * 365 * 86400, ROWS)
    level = x + (stamp - 1.7e12) / 300 + (roof == "slate") + (zone == 20)
    inputs = {"x": numpy.where(random.random(ROWS) < 0.1, numpy.nan, x), "stamp": stamp, "roof": roof,
              "fixed": ["1"] * ROWS, "zone": zone, "Sub_20": random.normal(size=ROWS), "day": days,
              "engine": [f"{each} CC" for each in random.integers(900, 3000, ROWS)]}
    targets = {"value": 1e6 + level, "other": -x,
               "three": numpy.array(["lo", "mid", "hi"])[numpy.digitize(level, [1.5, 3])],
               "two": numpy.where(level > 2, "yes", "no"), "bit": (x > 0) * 7, "rare": numpy.where(x > 1.5, "y", "n"),
               "tail": numpy.digitize(level + random.normal(size=ROWS), [2, 5])}
    new = {name: list(column) for name, column in inputs.items()}
    new["roof"][:5], new["zone"][3:6] = ["thatch", "SLATE", "tile", "NA", ""], [40, "nan", -999]
    new["x"][:3], new["stamp"][6], new["day"][7] = [-999, "nan", 30], "nan", ""
    return inputs, targets, new


def as_fed(cells, port):
    if port.type == "tensor(string)":
        return numpy.array(cells, dtype=object)
    if port.name == "day":
        return (numpy.array(cells, dtype="datetime64[s]") - numpy.datetime64(0, "s")) / numpy.timedelta64(1, "D")
    return numpy.array([float(str(each).removesuffix(" CC") or "nan") for each in cells])


def open_checked(path):
    onnx.checker.check_model(str(path), full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])


def compare(model, new):
    """Gives the names of the exported model's inputs."""
    program("export", model, "--onnx", "model.onnx")
    session = open_checked("model.onnx")
    ports, described = session.get_inputs(), json.loads(Path(model).read_text(encoding="utf-8"))
    write("new.csv", new)
    if not described["table"]["header"]:
        Path("new.csv").write_text(Path("new.csv").read_text().split("\n", 1)[1])
    feed = ({"inputs": numpy.column_stack(list(new.values())).astype(float)} if len(ports[0].shape) == 2
            else {port.name: as_fed(new[port.name], port) for port in ports})
    answers = dict(zip([port.name for port in session.get_outputs()], session.run(None, feed)))
    printed = list(zip(*list(csv.reader(io.StringIO(program("predict", model, "new.csv"))))[1:]))
    outputs = described["outputs"]
    chances = []
    for output, column in zip(outputs, printed):
        answer = answers[output["name"]]
        if output["type"] == "number":
            numpy.testing.assert_allclose(answer, numpy.array(column, float), rtol=0, atol=1e-5 * output["scale"])
            continue
        assert answer.tolist() == [each if answer.dtype == object else float(each) for each in column]
        name = f"p({output['name']})"
        assert json.loads(session.get_modelmeta().custom_metadata_map[name]) == output.get("labels", ["0", "1"])
        chances += list(answers[name].T[len(outputs) > 1:])
    numpy.testing.assert_allclose(chances, numpy.array(printed[len(outputs):], float), rtol=0, atol=1e-5)
    return [port.name for port in ports]


@pytest.mark.parametrize("target, flags", [
    ("value", ""), ("value,other", "--hidden 8,5 --set network.activation=relu"), ("value,other", "--hidden 0"),
    ("three", "--set network.activation=tanh"), ("three", "--set network.loss=mse"), ("three", "--hidden 0"),
    ("two", "--set network.activation=sigmoid"), ("two,bit,rare", ""), ("rare", ""), ("tail", "--task classify")])
def test_a_table(target, flags):
    inputs, targets, new = tables()
    write("train.csv", inputs | {name: targets[name] for name in target.split(",")})
    budget = [] if flags == "--hidden 0" else ["--set", "stop.generations=2"]
    program("train", "train.csv", "--target", target, "--categorical", "zone", "--missing", "-999", "--seed", 1,
            "--out", "run", "--quiet", *flags.split(), *budget)
    assert compare("run/model.json", new) == [name for name in inputs if name != "fixed"]
    assert target != "rare" or "decision_weights" in Path("run/model.json").read_text(encoding="utf-8")


@pytest.mark.parametrize("data, width", [("parity:3", 3), ("encdec:4", 4)])
def test_a_truth_table(data, width):
    program("train", data, "--seed", 1, "--out", "run", "--quiet")
    bits = {bit: numpy.arange(2 ** width) >> bit & 1 for bit in range(width)}
    assert compare("run/model.json", bits) == ["inputs"]


@pytest.mark.parametrize("run", ["memetic", "gd"])
def test_a_model_of_format_1(run):
    random, model = numpy.random.default_rng(1), STORED / run / "model.json"
    compare(model, {each["name"]: random.choice(each["labels"] + ["new"], 40) if "labels" in each
                    else random.integers(0, 2, 40) if each["type"] == "bit"
                    else random.normal(each.get("mean", 0), each.get("scale", 1), 40)
                    for each in json.loads(model.read_text())["inputs"]})


@pytest.mark.parametrize("activation, kind", [
    *((each, "number") for each in ("sigmoid", "tanh", "relu", "linear", "softmax")),
    ("sigmoid", "class"), ("relu", "class")])
def test_every_activation_of_the_outputs(activation, kind):
    random = numpy.random.default_rng(1)
    number = {"type": "number", "mean": 0, "scale": 1}
    outputs = [number] * 3 if kind == "number" else [{"type": "class", "labels": ["a", "b", "c"]}]
    fields = [{"name": f"v{i}", "column": i + 1} | each for i, each in enumerate([number, {"type": "unused"}, number]
                                                                                 + outputs)]
    Path("model.json").write_text(json.dumps({
        "format": 1, "table": {"columns": len(fields), "header": False, "missing": []}, "inputs": fields[:3],
        "outputs": fields[3:], "layers": [{"activation": activation, "weights": [[1, 0], [0, 1], [0.5, 0.25]],
                                           "bias": [0, 0, 0]}]}))
    assert compare("model.json", {i: random.normal(size=50) for i in range(3)}) == ["inputs"]


def test_an_evolved_network():
    random = numpy.random.default_rng(1)
    quadlink.Policy("3 4:relu 2:tanh", random.normal(size=26)).save("model.json")
    assert compare("model.json", {i: random.normal(size=50) for i in range(3)}) == ["inputs"]


def test_an_estimator():
    pytest.importorskip("sklearn")
    X = numpy.random.default_rng(1).normal(size=(60, 3))
    fitted = quadlink.Classifier(random_state=1).fit(X, X.argmax(axis=1) * 5)
    fitted.export_onnx("model.onnx")
    classes, probabilities = open_checked("model.onnx").run(None, {"inputs": X})
    assert classes.tolist() == fitted.predict(X).tolist()
    numpy.testing.assert_allclose(probabilities, fitted.predict_proba(X), rtol=0, atol=1e-5)
