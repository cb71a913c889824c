"""The commands as `downwind --help` lists them. Printing this loads none of them."""

SECTIONS = {
    "Start": {
        "demo": "Break a small shop, and see it caught",
        "init": "Write a starter config and CI job",
        "connect": "Join another repository, and show how much of it joins",
    },
    "Gate": {
        "check": "Fail if the working tree breaks a reader",
        "explain": "Show a rule's page, or list the rules",
        "deprecate": "Give a field a removal date",
        "waive": "Let a finding through until a date",
    },
    "Lineage": {
        "scan": "Show what was read, and what could not be",
        "impact": "List all that is downstream of a field",
        "trace": "List where a field comes from",
        "why": "Show how one field reaches another, line by line",
        "map": "Write the lineage as one HTML file",
        "ingest": "Take in query logs, OpenLineage events and dbt's results",
        "publish": "Hand this repository's facts to others",
    },
    "Contracts": {
        "rank": "List where a contract pays most",
        "infer": "Write a first contract, from code or data",
        "lint": "Hold contracts to the standard, and list old faults",
        "diff": "Compare two contracts or schemas",
        "import": "Turn a schema, DDL or dbt properties into a contract",
        "export": "Write a contract as a schema, DDL or code",
        "test": "Hold real data to a contract",
        "metrics": "List, query and check metrics",
    },
    "Operate": {
        "status": "Show what is stale, failed or unsafe",
        "incident": "Diagnose a break, and keep its record",
        "backfill": "List what to rebuild, in order",
        "audit": "Report where a figure came from",
        "log": "Show decisions, waivers, deprecations and incidents",
    },
    "Run": {
        "serve": "Run the hub: shared facts, the map and a schema registry",
        "token": "Make, list and revoke the hub's tokens",
        "relay": "Deliver the outbox's events",
        "outbox": "Show the outbox's backlog, and replay parked events",
    },
}
CLOSING = "`downwind COMMAND --help` says more. Exit 0: nothing blocks. 1: a finding blocks. 2: it could not run."
