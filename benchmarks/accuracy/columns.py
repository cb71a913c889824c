"""Scores the columns that were found against those that a database has."""


def report(project, wanted, found, listed):
    """Both map (table, column) to whether it may be null. It names the first `listed` faults of each kind."""
    right = wanted.keys() & found.keys()
    wrong_nulls = {key for key in right if wanted[key] != found[key]}
    print(
        f"{project}: {len(right)} of {len(wanted)} columns ({len(right) / len(wanted):.1%}), precision "
        f"{len(right) / max(len(found), 1):.1%}, nullability {1 - len(wrong_nulls) / max(len(right), 1):.1%}"
    )
    lists = {"missed": wanted.keys() - right, "invented": found.keys() - right, "wrong nulls": wrong_nulls}
    for title, keys in lists.items() if listed else ():
        print(f"  {title}: {' '.join('.'.join(key) for key in sorted(keys)[:listed])}")
