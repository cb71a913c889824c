"""The servers for editors and for coding agents. Each hands its work to one process that stays."""
