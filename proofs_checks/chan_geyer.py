"""Chan and Geyer: the opening of the next discussion"""

import exactorder as eo
from proofs_checks.claims import UNCHECKABLE, claim
from proofs_checks.evidence import Findings, aside, example


@claim(
    "CG-harris", UNCHECKABLE, "A remark on Harris recurrence. Our copy ends before its first statement does."
)
def harris() -> Findings:
    leaking, split = eo.Kernel([[1, 0], ["1/2", "1/2"]]), eo.Kernel([[1, 0], [0, 1]], pi=[1, 0])
    distances = [eo.mixing.total_variation(P, 10, start=1) for P in (leaking, split)]
    yield aside(
        example(
            "With one closed class, a start of no mass still converges to π. With two it need not: "
            f"after 10 steps the distances are {distances[0]} and {distances[1]}.",
            [1024 * distances[0] == 1, distances[1] == 1],
            given=[len(leaking.closed_classes) == 1, len(split.closed_classes) == 2],
        )
    )
