"""Every stage of the main job through the API, and the whole of it through the command, with peak memory.

python tests/benchmarks/stages.py COUNT [WORKLOAD ...]

A quarter of the samples are the test set. Each line comes from new processes, with the kernels compiled.
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from measure import run_python, timed
from workloads import WORKLOADS, make

import oddlens

STAGES = ("read", "overall", "study", "paper's nine", "save", "open", "export")


def through_the_api(source):
    folder, seconds = source.parent, []

    def stage(work):
        took, result = timed(work)
        seconds.append(took)
        return result

    oddlens.analyse, oddlens.export_cleaned  # noqa: B018  (imports are the command's cost, not a stage's)
    data = stage(lambda: oddlens.load(source))
    result = stage(lambda: oddlens.analyse(data, study=False))
    result = stage(lambda: oddlens.analyse(result))
    stage(lambda: oddlens.analyse(result, detectors="paper", study=False))
    stage(lambda: oddlens.save_session(result, folder / "session.h5"))
    stage(lambda: len(oddlens.open_session(folder / "session.h5").dataset))
    stage(lambda: oddlens.export_cleaned(result, folder / "export", remove_top=len(data) // 100))
    (folder / "seconds.json").write_text(json.dumps(seconds))


def main(name, count):
    values, labels = make(name, count)
    cut = count * 3 // 4
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "data.npz")
        np.savez(source, x_train=values[:cut], y_train=labels[:cut], x_test=values[cut:], y_test=labels[cut:])
        _, megabytes = run_python(__file__, "--api", source)
        cells = [f"{seconds:.2f}" for seconds in json.loads(Path(folder, "seconds.json").read_text())]
        cells.append(f"{run_python('-m', 'oddlens', 'score', source)[0]:.1f}")
    print(f"| {name} | {count:,} | {' | '.join(cells)} | {megabytes:,.0f} |", flush=True)


if __name__ == "__main__":
    if sys.argv[1] == "--api":
        through_the_api(Path(sys.argv[2]))
    else:
        print(f"| Input | Samples | {' | '.join(STAGES)} | `oddlens score` | Peak MB |")
        for workload in sys.argv[2:] or WORKLOADS:
            main(workload, int(sys.argv[1]))
