#!/usr/bin/env python3
"""Mapper: prints each word, a tab and 1. A word is a run of letters."""
import itertools
import sys


def main() -> None:
    for line in sys.stdin:
        for is_word, letters in itertools.groupby(line, str.isalpha):
            if is_word:
                print("".join(letters), 1, sep="\t")


main()
