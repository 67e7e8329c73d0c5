"""The C library's advice names a job's keys and the command's options. A caller of `minimize` has neither."""
import re

_WORDS = [
    (r"--parallel ", "parallel="),
    (r"raise a limit with --set stop\.KEY=VALUE", "raise evaluations or time"),
    (r"resumed: in generation 0", "resumed"),
    (r"where stop\.time ends", "where time= ends"),
    (r"the program prints PROGRESS lines; fitness\.prune: true", "the function calls trial.should_stop; prune=True"),
    (r"fitness\.prune has no effect, since .*", "prune has no effect, since the function calls no trial.should_stop"),
    (r"the topology has only (\d+) nodes?; use fewer hosts, or a larger --topology",
     r"workers is \1, and it counts those of all hosts, this one included"),
    (r"may change only stop\.\*, .*; start a new run in another folder, where search\.known",
     "may change only evaluations, time, target, timeout, retries, workers and hosts; start a new run in another "
     "folder, where known="),
    (r"going on with the changes to .*\(fitness\.files\).*", "going on with the changed function"),
    (r"\bRESULT (lacks|gives)", r"the result \1"),
    (r"'dict' object has no attribute 'suggest_\w+'",
     r'\g<0> (the function is given a dict of the values that the space declares, as in p["x"])'),
]


def in_pythons_words(message: str) -> str:
    for pattern, words in _WORDS:
        message = re.sub(pattern, words, message, count=1)
    return message
