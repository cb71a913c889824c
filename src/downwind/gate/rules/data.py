"""The rules that `downwind test` raises. They judge rows and not a change, so their code is in `quality/checks/`."""

from downwind.gate.rule import page

data_type = page(
    "data-type",
    """A value in the data does not have the type that the contract gives it.

    Values are never converted to fit: `12.5` and `abc` are not integers, and `"1"` in JSON and NaN are not numbers. A
    typed column of the wrong type fails as a whole, even if its values could be cast. A date or JSON that is stored as
    text is a warning. The property's other checks skip a value of the wrong type.

    ## How to fix it

    Fix the producer. For a date that is not ISO 8601, give the property a `format`, such as `dd/MM/yyyy`.
    """,
)

data_missing = page(
    "data-missing",
    """A required value is null or absent, or one of the contract's tables does not exist.

    A primary key is always required. An empty cell counts as null. A key inside an object is required only in rows that
    have that object.

    ## How to fix it

    Fix the producer. To allow a few nulls, replace `required` with a `nullValues` rule or a `completeness` service
    level.
    """,
)

data_invalid = page(
    "data-invalid",
    """A value has the right type, but breaks an enum, format, pattern, length, bound or `timezone` constraint.

    The finding's `check` says which one.

    ## How to fix it

    Fix the producer. If the value is correct, allow it in the contract. `downwind check` then shows who reads the
    field.
    """,
)

data_duplicate = page(
    "data-duplicate",
    """Two rows have the same value in a `unique` property or a primary key.

    The count is the number of rows after the first with each value. A key that contains a null is never a duplicate.

    ## How to fix it

    Look for a retry or a join that writes a row twice.
    """,
)

data_orphaned = page(
    "data-orphaned",
    """A row refers to a key that does not exist in the related table.

    The related table is read in full, whatever `--since` and `--partition` say. A key that contains a null is not
    checked.

    ## How to fix it

    Look for rows that were deleted from the related table, or that arrive there later.
    """,
)

data_undeclared = page(
    "data-undeclared",
    """The data has a column or a key that the contract does not declare.

    This is a warning, unless the contract is `closed`.

    ## How to fix it

    Declare it, or stop writing it.
    """,
)

data_malformed = page(
    "data-malformed",
    """A row cannot be read at all.

    It has more or fewer cells than the header, has unbalanced quotes, is not a JSON object, or does not match its Avro
    schema. It is included in the row count, but the other checks skip it.

    ## How to fix it

    Fix whatever writes it. If only the last row is cut short, the file was probably read while it was being written.
    """,
)

quality_failed = page(
    "quality-failed",
    """The data breaks a `quality` rule, which is either one of ODCS's metrics or a SQL query.

    The rule's `severity` sets the level: `info` is a note, `warning` is a warning, and anything else is an error.

    ## How to fix it

    Fix the data. If you relax the rule instead, `downwind check` reports `promise-weakened`.
    """,
)

sla_missed = page(
    "sla-missed",
    """The data misses a service level: it is too old, arrives too late, has too few rows or is too incomplete.

    Rows that are dated in the future never count as fresh, and get a separate warning.

    ## How to fix it

    Find out where the rows stop or are delayed. While you fix a known problem, `downwind waive` allows it until a date.
    """,
)

retention_exceeded = page(
    "retention-exceeded",
    """`downwind test` found a classified value in a row that is older than the retention period of its class.

    You set that period with `retention` under `[classification]` in `downwind.toml`. It applies to every field of that
    class, including fields that inherit it. A row's age comes from the `element` of the contract's `retention` service
    level, or else from the column that `--since` would use.

    ## How to fix it

    Delete the old rows, or set the field to null in them.
    """,
)
