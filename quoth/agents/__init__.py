"""Coding agents: their hooks, their transcripts and their configuration files.

A hook starts a process for every prompt, so all that `hook` imports keeps to the lightest parts of
the standard library: no `typing`, `pathlib`, `dataclasses` or `http.client`.
"""
