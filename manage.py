#!/usr/bin/env python3
from apps.cli.manage import command

if __name__ == "__main__":
    command()
