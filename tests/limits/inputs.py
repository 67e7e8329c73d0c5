"""Each function writes an input of some size in the working folder, and gives the command that reads it."""

import os
import subprocess
from collections.abc import Iterable
from pathlib import Path

Command = list[str]
SPHERE = "builtin: sphere"
ONE_REAL = "x: {real: [0, 1]}"
THREADS = ["--threads", "2"]


def listed(form: str, count: int, separator: str = ", ") -> str:
    return separator.join(form.replace("#", str(i)) for i in range(count))


def hollow(name: str, size: int, start: str = "") -> None:
    """A file that takes no room on the disk."""
    Path(name).write_text(start)
    os.truncate(name, size)


def threaded(flags: tuple[str, ...]) -> Command:
    """The caps would otherwise depend on the number of cores. A simulation has one thread."""
    return [*flags] if "--machine" in flags else [*THREADS, *flags]


def then(first: Command, second: Command) -> Command:
    return ["sh", "-c", f'"$@" && {" ".join(second)}', "sh", *first]


# ---- Jobs ----

def run(text: str, *flags: str) -> Command:
    Path("job.yaml").write_text(text)
    return ["quadlink", "run", "job.yaml", "--out", "run", *threaded(flags)]


def job_text(parameters: str = ONE_REAL, fitness: str = SPHERE, search: str = "population: 4",
             rest: str = "") -> str:
    return (f"parameters: {{{parameters}}}\nfitness: {{{fitness}}}\nsearch: {{seed: 1, {search}}}\n"
            f"stop: {{generations: 1}}\n{rest}\n")


def job(parameters: str = ONE_REAL, fitness: str = SPHERE, search: str = "population: 4", rest: str = "",
        flags: Iterable[str] = ()) -> Command:
    return run(job_text(parameters, fitness, search, rest), *flags)


def reals(count: int) -> str:
    return f"x: {{real: [0, 1], count: {count}}}"


def resumed(first: Command) -> Command:
    """Also shows that the run folder can be read again, and that another host can read the job."""
    return then(first, ["quadlink", "resume", "run", "--set", "stop.generations=2", "--hosts", "2", *THREADS])


def checked(fitness: str) -> Command:
    job(fitness=fitness)
    return ["quadlink", "check", "job.yaml"]


def padded_job(size: int) -> Command:
    command = job()
    text = job_text() + "#"
    hollow("job.yaml", size, text + "-" * (min(size, 2 << 20) - len(text)))
    return command


def aliases(levels: int) -> Command:
    lines = (f"a{i + 1}: &a{i + 1} [{listed(f'*a{i}', 9)}]\n" for i in range(levels))
    return run("a0: &a0 [x]\n" + "".join(lines))


def alphabet(letters: int) -> Command:
    return job(f"s: {{sequence: {''.join(chr(0x20000 + i) for i in range(letters))}, length: 4}}")


def values(kind: str, count: int, population: int = 4) -> Command:
    Path("answer").write_text(f"RESULT fitness=1 {listed('v#=#', count, ' ')}\n")
    names = f"{{{listed('v#: minimize', count)}}}" if kind == "objectives" else f"[{listed('v#', count - 1)}]"
    return job(fitness=f"command: cat answer, {kind}: {names}", search=f"population: {population}")


def long_answer(size: int) -> Command:
    return checked(f"""command: 'printf "RESULT 1 a="; head -c {size - 11} /dev/zero | tr "\\0" a; echo'""")


def travelling_file(size: int) -> Command:
    hollow("f", size - len("f"))
    return job(fitness="command: echo RESULT 1, files: [f]", search="population: 1", flags=["--hosts", "2"])


def chain_of_links(nodes: int) -> Command:
    Path("wiring.yaml").write_text("links:\n" + "".join(f"- {i}.1-{i + 1}.0\n" for i in range(nodes - 1)))
    return ["quadlink", "topology", "wiring.yaml"]


def sweep(*flags: str) -> Command:
    job()
    return ["quadlink", "ratio", "job.yaml", "--generations", "1", *threaded(flags)]


# ---- Networks and tables ----

def network(keys: str, search: str = "method: ga, population: 2", flags: Iterable[str] = ()) -> Command:
    return run(f"network: {{{keys}}}\nsearch: {{seed: 1, {search}}}\n"
               "stop: {generations: 1, solved: false}\n", *flags)


def predicting(first: Command) -> Command:
    Path("bits.csv").write_text("1\n0\n")
    return then(first, ["quadlink", "predict", "run/model.json", "bits.csv"])


def train(text: str, *flags: str) -> Command:
    Path("table.csv").write_text(text)
    return ["quadlink", "train", "table.csv", "--target", "y", "--hidden", "0", "--seed", "1",
            *THREADS, *flags]


BRIEFLY = ["--method", "ga", "--set", "search.population=2", "--set", "stop.generations=0"]


def table_with_cell(cell: str) -> Command:
    return train("x,z,y\n" + listed("#,1#,#\n", 30, "") + f"1,{cell},1\n", *BRIEFLY)


def long_cell(size: int) -> Command:
    return train("x,z,y\n" + listed("#,a,#\n", 30, "") + f"1,{'b' * size},1\n", *BRIEFLY)


def wide_table(columns: int, rows: int = 5, flags: Iterable[str] = tuple(BRIEFLY)) -> Command:
    return train(listed("c#,", columns - 1, "") + "y\n"
                 + "".join(f"{row % 7}," * (columns - 1) + f"{row}.5\n" for row in range(rows)), *flags)


def classes(count: int) -> Command:
    return train("x,y\n" + listed("#,k#\n", count, "") * 3, *BRIEFLY)


def many_labels(rows: int) -> Command:
    """Each cell of a few bytes becomes 256 inputs."""
    block = "".join(f"k{row}," * 100 + f"{row}.5\n" for row in range(250))
    return train(listed("c#,", 100, "") + "y\n" + block * (rows // 250), *BRIEFLY)


def hollow_table(size: int) -> Command:
    command = train("")
    hollow("table.csv", size, "x,y\n1,2\n")
    return command


def model(size: int, text: str = "") -> Command:
    hollow("model.json", size, text)
    Path("table.csv").write_text("x\n1\n")
    return ["quadlink", "predict", "model.json", "table.csv"]


def padded_model(size: int) -> Command:
    subprocess.run(predicting(network("data: parity:1")), check=True, capture_output=True)
    with open("run/model.json", "ab") as file:
        while file.tell() < min(size, 1 << 30):
            file.write(b" " * min(1 << 20, size - file.tell()))
        file.truncate(size)
    return ["quadlink", "predict", "run/model.json", "bits.csv"]


# ---- Plans ----

def plan(steps: int = 1, step: str = "time: 1s", flags: Iterable[str] = (), **keys: int) -> Command:
    keys = {"population": 1, "offspring": 1, "processors": 1, "repeats": 1, "seed": 1, **keys}
    Path("plan.yaml").write_text("".join(f"{key}: {value}\n" for key, value in keys.items())
                                 + f"steps: [{listed(f'{{{step}}}', steps)}]\n")
    return ["quadlink", "plan", "plan.yaml", "--out", "run", *flags]


def varied(keys: list[str], count: int) -> list[str]:
    return [word for key in keys[:count] for word in ("--vary", key)]
