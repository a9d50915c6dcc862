"""Sorts a trace's predicted commits by the driver's task, as the paper's Figure 8 does."""
from pathlib import Path

# The first kind whose words occur in a commit's first predicted action is the commit's.
KINDS = {
    "power state": ("_READY", "_PWRTRANS"),
    "MMU polling": ("AS_STATUS",),
    "interrupt": ("JOB_INT_",),
    "job submission": ("JS_COMMAND_NEXT",),
    "initialisation": ("",),
}


def predicted_commits(trace: Path) -> dict[str, int]:
    first: dict[str, str] = {}
    for line in trace.read_text().splitlines():
        if line.endswith(" predicted"):
            commit, action, _ = line.split("\t")
            first.setdefault(commit, action)
    kinds = [next(kind for kind, words in KINDS.items() if any(word in action for word in words))
             for action in first.values()]
    return {kind: kinds.count(kind) for kind in KINDS}
