"""The commands as `downwind --help` lists them. Printing this loads none of them."""

SECTIONS = {
    "Start": {
        "demo": "Watch a breaking change get caught in a small example",
        "init": "Write a starter config and CI job",
        "connect": "Protect the readers in another repository",
    },
    "Check": {
        "check": "Fail if the working tree breaks a reader",
        "explain": "Explain a rule, or list all rules",
        "deprecate": "Give a field a removal date",
        "waive": "Let a finding through until a date",
    },
    "Change": {
        "fix": "Move the readers that a rename breaks",
        "rename": "Carry a planned rename through, in steps that are each safe",
    },
    "Editors and agents": {
        "lsp": "Show breaks as you type, as a language server",
        "mcp": "Give a coding agent lineage and checks, as an MCP server",
    },
    "Lineage": {
        "scan": "Show what was read, and what could not be",
        "impact": "List everything downstream of a field",
        "trace": "List where a field comes from",
        "why": "Show how one field reaches another, line by line",
        "map": "Write the lineage as one HTML file",
        "ingest": "Add readers from query logs, OpenLineage and dbt's results",
        "publish": "Share this repository's lineage with others",
    },
    "Contracts": {
        "rank": "List the assets that most need a contract",
        "infer": "Write a first contract, from code or data",
        "lint": "Validate contracts, and list existing problems",
        "diff": "Compare two contracts or schemas",
        "import": "Turn a schema, DDL or dbt properties into a contract",
        "export": "Write a contract as a schema, DDL or code",
        "test": "Check real data against a contract",
        "metrics": "List, query and check metrics",
    },
    "Operate": {
        "status": "Show what is stale, failed or unsafe",
        "incident": "Find the cause of a failure, and record the incident",
        "backfill": "List what to rebuild, in order",
        "audit": "Report where a figure came from",
        "log": "Show decisions, waivers, deprecations and incidents",
    },
    "Run": {
        "serve": "Run the hub: shared facts, the map and a schema registry",
        "token": "Create, list and revoke the hub's tokens",
        "relay": "Deliver the outbox's events",
        "outbox": "Show the outbox's backlog, and replay parked events",
    },
}
CLOSING = "`downwind COMMAND --help` has the details. Exit codes: 0 for no errors, 1 for errors, 2 if it could not run."
