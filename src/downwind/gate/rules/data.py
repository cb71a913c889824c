"""The rules that `downwind test` raises. They judge rows and not a change, so their code is in `quality/checks/`."""

from downwind.gate.rule import page

data_type = page(
    "data-type",
    """A value in the data does not have its property's type.

    Nothing is coerced: `12.5` and `abc` are no integers, `"1"` in JSON is no number, and nor is NaN. A typed column of
    another type breaks it as a whole, even if its values could be cast. A date or JSON that is kept as text is a
    warning. No other check of the property sees a value of the wrong type.

    ## The way out

    Mend the producer. For a date that is not ISO 8601, state its `format`, such as `dd/MM/yyyy`.
    """,
)

data_missing = page(
    "data-missing",
    """A required value is null or absent, or a table of the contract is not there.

    A primary key is required too. An empty cell is null. A key inside an object is required where that is there.

    ## The way out

    Mend the producer. To allow a few nulls, replace `required` with a `nullValues` rule or a `completeness` level.
    """,
)

data_invalid = page(
    "data-invalid",
    """A value has its type, and breaks an enum, format, pattern, length, bound or `timezone`.

    The finding's `check` says which.

    ## The way out

    Mend the producer. If the value is right, allow it in the contract; `downwind check` then says who reads the field.
    """,
)

data_duplicate = page(
    "data-duplicate",
    """A `unique` property or a primary key has the same value in two rows.

    The count is of the rows beyond the first with each value. A key that holds a null is like no other.

    ## The way out

    Look for a retry or a join that writes a row twice.
    """,
)

data_orphaned = page(
    "data-orphaned",
    """A row refers to a key that the other side of a relationship does not have.

    The other table is read whole, whatever `--since` and `--partition` say. A key that holds a null refers to nothing.

    ## The way out

    Look for rows that were deleted there, or that arrive later than these.
    """,
)

data_undeclared = page(
    "data-undeclared",
    """The data has a column or a key that the contract does not declare.

    It is a warning, and an error if the contract is `closed`.

    ## The way out

    Declare it, or stop writing it.
    """,
)

data_malformed = page(
    "data-malformed",
    """A row cannot be read at all.

    It has more or fewer cells than the header, has quotes that do not pair up, is not a JSON object, or is not an Avro
    record of its schema. It counts as a row, and no other check sees its values.

    ## The way out

    Mend what writes it. A last row that is cut short often means that the file was read while it was being written.
    """,
)

quality_failed = page(
    "quality-failed",
    """A `quality` rule does not hold: a metric of ODCS's library, or a query.

    Its `severity` sets the level: `info` is a note, `warning` is a warning, and any other is an error.

    ## The way out

    Mend the data. Relaxing the rule raises `promise-weakened` in `downwind check`.
    """,
)

sla_missed = page(
    "sla-missed",
    """The data is staler, later, thinner or less complete than a service level promises.

    Rows that are dated in the future never count as fresh, and are a warning of their own.

    ## The way out

    Find where the rows stop or wait. While a known fault is mended, `downwind waive` lets it through until a date.
    """,
)

retention_exceeded = page(
    "retention-exceeded",
    """`downwind test` found a classified value in a row that is older than its class may be kept.

    `retention` under `[classification]` in `downwind.toml` gives a class its limit. It holds for each field of that
    class, also one that inherits it. A row's age is by the `element` of the contract's `retention` service level, or
    else by the time that `--since` would go by.

    ## The way out

    Delete the old rows, or set the field to null in them.
    """,
)
