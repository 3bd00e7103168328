#!/usr/bin/env python3
"""Reducer: gives each order its user's name. A key's lines come with the user first."""
import json
import sys


def main() -> None:
    user: dict[str, object] = {}
    for line in sys.stdin:
        _, side, text = line.split("\t", 2)
        record: dict[str, object] = json.loads(text)
        if side == "1":
            user = record
        elif user.get("id") == record["user"]:
            print(json.dumps(record | {"name": user["name"]}))


main()
