"""Runs the benchmark's groups. Exits 1 if a goal is missed."""

import argparse
import importlib
import os
import pkgutil
import re
import sys
from pathlib import Path

from bench import groups, missed


def main():
    names = [module.name for module in pkgutil.iter_modules(groups.__path__)]
    modules = {name: importlib.import_module(f"{groups.__name__}.{name}") for name in names}
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help="default: all but those that run only when named")
    parser.add_argument("--list", action="store_true", help="describe the groups")
    options = parser.parse_args()
    usual = [name for name in names if not getattr(modules[name], "ONLY_WHEN_NAMED", False)]
    if options.list:
        for name in names:
            print(f"{name:<12}{modules[name].__doc__}{'' if name in usual else ' Only when named.'}")
        return
    for name in options.groups:
        if name not in names:
            parser.error(f'no group "{name}"; choose from {", ".join(names)}')

    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    print(f"{os.cpu_count()} cores of {processor[1] if processor else os.uname().machine}", end="")
    print(f", Linux {os.uname().release}, load {os.getloadavg()[0]:.1f}")
    for name in options.groups or usual:
        print(f"\n{name}: {modules[name].__doc__}", flush=True)
        modules[name].run()
    if missed:
        sys.exit(f"\nmissed: {'; '.join(missed)}")


main()
