"""Classifier and Regressor, under scikit-learn's own checks and some of ours."""
import io
import json
import pickle
import subprocess
import sys

import numpy
import pytest

import quadlink
from quadlink._library import PROGRAM

sklearn = pytest.importorskip("sklearn", "1.2")
pandas = pytest.importorskip("pandas")
from sklearn import model_selection, pipeline, preprocessing  # noqa: E402
from sklearn.utils import estimator_checks  # noqa: E402


def houses(rows=120):
    random = numpy.random.default_rng(1)
    X = pandas.DataFrame({"area": random.uniform(50, 150, rows), "roof": random.choice(["slate", "tile", "tin"], rows),
                          "zone": random.choice([10, 20, 30], rows)})
    price = 2 * X.area + X.roof.map({"slate": 90, "tile": 0, "tin": -90}) + 60 * (X.zone == 20)
    return X, price.astype(float).rename("price")


def program(*arguments):
    return subprocess.run([PROGRAM, *arguments], check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", ["Classifier", "Regressor"])
def test_check_estimator(kind, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))  # the checks keep their files until Python exits
    estimator = getattr(quadlink, kind)(workers=1, stop={"generations": 1})  # the defaults pass too, but take longer
    estimator_checks.check_estimator(estimator)
    estimator_checks.check_dataframe_column_names_consistency(kind, estimator)


def test_the_package_imports_without_scikit_learn():
    script = ("import sys; sys.modules['sklearn'] = None; import quadlink\n"
              "try: quadlink.Classifier\nexcept ImportError as error: print(error)")
    assert "need scikit-learn" in subprocess.check_output([sys.executable, "-c", script], text=True)


def test_numbers_mean_exactly_themselves():
    """A row index, a sentinel, codes, dates in digits and a last row of totals, as a table's reader might see them."""
    random = numpy.random.default_rng(2)
    X = numpy.column_stack([numpy.arange(1, 301), numpy.where(random.random(300) < 0.2, -999, random.normal(size=300)),
                            random.choice([1001, 2002, 7007], 300), 20240101 + random.integers(0, 28, 300)])
    for table in X, numpy.vstack([X, X.sum(axis=0)]):
        y = table @ [3, -2, 0.5, 1] + random.normal(size=len(table))
        y[-1] = y[:-1].sum() if len(table) > 300 else y[-1]
        centred = table - table.mean(axis=0)
        expected = y.mean() + centred @ numpy.linalg.lstsq(centred, y - y.mean(), rcond=None)[0]
        for given in table, pandas.DataFrame(table, columns=["id", "level", "zip_code", "date"]):
            fitted = quadlink.Regressor(hidden=()).fit(given, y)
            assert fitted.result_["data"]["train_rows"] == len(table)
            numpy.testing.assert_allclose(fitted.predict(given), expected, rtol=1e-9)


def test_a_target_of_two_values_or_one_is_still_a_number():
    X = numpy.arange(8.0)[:, None] % 2
    assert quadlink.Regressor(hidden=()).fit(X, 3 + 4 * X[:, 0]).predict([[0.5]]) == pytest.approx(5)
    assert quadlink.Regressor(hidden=()).fit(X, [7] * 8).predict([[0.5]]) == pytest.approx(7)


def test_a_frame_with_text_and_gaps_agrees_with_the_program():
    X, price = houses()
    X.loc[::9, "area"], X.loc[::7, "roof"] = numpy.nan, None
    X["sold"] = pandas.Timestamp("2024-01-01") + pandas.to_timedelta(numpy.arange(len(X)) * 5, "D")
    fitted = quadlink.Regressor(hidden=(), categorical=["zone"]).fit(X, price)
    fitted.save("model.json")
    new = X.head(12).assign(roof=["thatch", "SLATE", None, "NA", "tin", "tile"] * 2, zone=[20.0, 40, numpy.nan] * 4)
    new.to_csv("new.csv", index=False)
    printed = pandas.read_csv(io.StringIO(program("predict", "model.json", "new.csv")), float_precision="round_trip")
    assert printed.price.tolist() == fitted.predict(new).tolist()
    for same in new.convert_dtypes(), new.astype({"roof": "category"}), pandas.read_csv("new.csv"):
        numpy.testing.assert_allclose(fitted.predict(same), printed.price, rtol=1e-12)
    assert fitted.score(X, price) > 0.8


def test_classes_keep_their_types_and_spellings():
    X = numpy.repeat(numpy.eye(4), 15, axis=0)
    for classes in ["a", "A", "NA", "é"], [10, -999, 2, 2 ** 60 + 1], ["1", "1.0", "01", " 1"]:
        y = numpy.repeat(classes, 15)
        fitted = quadlink.Classifier(random_state=1).fit(X, y)
        fitted.save("model.json")
        for each in fitted, quadlink.Classifier.load("model.json"):
            assert each.predict(X).tolist() == y.tolist()
            assert each.classes_[each.predict_proba(X).argmax(axis=1)].tolist() == y.tolist()


def test_several_targets():
    X, price = houses()
    tags = pandas.DataFrame({"big": X.area > 100, "tin": X.roof == "tin", "never": False})
    fitted = quadlink.Classifier(random_state=1).fit(X, tags)
    assert fitted.score(X, tags) > 0.9 and fitted.predict_proba(X).shape == (len(X), 3)
    mixed = pandas.DataFrame({"size": numpy.where(tags.big, "big", "small"), "tin": tags.tin * 7})
    assert (quadlink.Classifier(hidden=()).fit(X, mixed).predict(X) == mixed.to_numpy()).mean() > 0.9
    both = numpy.column_stack([price, -X.area])
    numpy.testing.assert_allclose(quadlink.Regressor(hidden=(), categorical=2).fit(X, both).predict(X), both, atol=1e-9)


def test_pipelines_searches_and_pickles():
    X, price = houses()
    y = numpy.where(price > price.median(), "high", "low")
    chain = pipeline.make_pipeline(preprocessing.FunctionTransformer(), quadlink.Classifier(random_state=1))
    assert model_selection.cross_val_score(chain, X, y, cv=2, scoring="roc_auc").min() > 0.9
    search = model_selection.GridSearchCV(quadlink.Regressor(hidden=()), {"categorical": [None, ["zone"]]}, cv=2)
    assert search.fit(X, price).best_params_ == {"categorical": ["zone"]}
    assert pickle.loads(pickle.dumps(search)).predict(X).tolist() == search.predict(X).tolist()


def test_a_seed_gives_one_model_for_any_workers():
    X, price = houses()
    answers = [quadlink.Regressor(4, random_state=seed, workers=workers, stop={"generations": 2}).fit(X, price)
               .predict(X).tolist() for seed, workers in [(1, 1), (1, 3), (2, 1)]]
    assert answers[0] == answers[1] != answers[2]


def test_a_model_from_the_program_loads():
    X, price = houses()
    table = X.assign(price=price)
    table.to_csv("houses.csv", index=False)
    program("train", "houses.csv", "--target", "price", "--categorical", "zone", "--hidden", "0", "--out", "run")
    loaded = quadlink.Regressor.load("run")
    numpy.testing.assert_allclose(loaded.predict(table[["price", "zone", "roof", "area"]]), price, atol=1e-9)
    loaded.save("copy.json")
    with open("copy.json") as copy, open("run/model.json") as original:
        assert json.load(copy) == json.load(original)
    with pytest.raises(ValueError, match="Regressor.load"):
        quadlink.Classifier.load("run/model.json")


def test_a_loaded_model_needs_no_unused_column_and_tells_of_unseen_labels():
    X, price = houses()
    X.assign(id=[f"house {chr(65 + i % 26)}{i}x" for i in range(len(X))], price=price).to_csv("houses.csv", index=False)
    program("train", "houses.csv", "--target", "price", "--categorical", "zone", "--hidden", "0", "--out", "run")
    loaded = quadlink.Regressor.load("run")
    numpy.testing.assert_allclose(loaded.predict(X), price, atol=1e-9)
    with pytest.warns(UserWarning, match="'roof' has labels that the model never learnt, such as 'glass'"):
        loaded.predict(X.assign(roof="glass"))


@pytest.mark.parametrize("change, options, message", [
    ({"area": numpy.inf}, {}, 'row 1.*"area"'),
    ({"area": [1.5, "?"] * 60}, {}, "'area' mixes text"),
    ({}, {"categorical": ["zip"]}, "categorical has 'zip'"),
    ({}, {"activation": "step"}, "activation"),
    ({"area": 1, "roof": "tin", "zone": None}, {}, "nothing to learn"),
])
def test_bad_input_is_refused_with_its_cause(change, options, message):
    X, price = houses()
    with pytest.raises(ValueError, match=message):
        quadlink.Regressor(**options).fit(X.assign(**change), price)
