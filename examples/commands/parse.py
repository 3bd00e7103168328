#!/usr/bin/env python3
"""Mapper: prints the URL of each request in a web server's log, and counts the errors."""
import sys


def main() -> None:
    for line in sys.stdin:
        _, request, outcome = line.split('"')[:3]
        print(request.split()[1])
        if int(outcome.split()[0]) >= 500:
            print("reporter:counter:requests,server errors,1", file=sys.stderr)


main()
