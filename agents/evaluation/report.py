from collections import Counter

from agents.evaluation.trials import Result


def report(results: list[Result]) -> str:
    """A table of the counts by kind, by language and in all."""
    columns = list(dict.fromkeys(name for result in results for name in result.counts))
    groups: dict[str, Counter[str]] = {}
    for result in sorted(results, key=lambda each: each.kind):
        groups.setdefault(result.kind, Counter()).update(result.counts)
    for result in sorted(results, key=lambda each: each.language):
        groups.setdefault(f"language: {result.language}", Counter()).update(result.counts)
    for result in results:
        groups.setdefault("all", Counter()).update(result.counts)
    width = max(map(len, groups))
    lines = ["  ".join([" " * width, *columns])]
    for name, counts in groups.items():
        lines.append(
            "  ".join([name.ljust(width), *(str(counts[each]).rjust(len(each)) for each in columns)])
        )
    if asked := groups["all"]["in the request"]:
        lines.append(
            f"From memory, obeyed {groups['all']['from memory'] / asked:.2f} times as often as in the request."
        )
    return "\n".join(lines)
