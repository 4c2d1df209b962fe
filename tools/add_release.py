#!/usr/bin/env python3
"""Adds a built playground to a site that keeps each release in its own folder, and the newest at the top as well."""

import argparse
import json
import re
import shutil
import sys
from pathlib import Path

RELEASE_FOLDER = re.compile(r"v(\d+)\.(\d+)\.(\d+)")


def releases(site: Path) -> list[Path]:
    """Oldest first."""
    matches = [match for folder in site.iterdir() if (match := RELEASE_FOLDER.fullmatch(folder.name))]
    return [site / match[0] for match in sorted(matches, key=lambda match: [int(part) for part in match.groups()])]


def write_index(folder: Path, way_up: str, every: list[Path]) -> None:
    """The page reads this to offer an old link to the release that made it."""
    index = {release.name.removeprefix("v"): f"{way_up}{release.name}/" for release in every}
    (folder / "releases.json").write_text(json.dumps(index) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dist", type=Path, help="the built playground")
    parser.add_argument("site", type=Path, help="the site's folder, which may be new")
    parser.add_argument("tag", help="such as v1.2.3")
    arguments = parser.parse_args()
    site: Path = arguments.site
    if not RELEASE_FOLDER.fullmatch(arguments.tag):
        sys.exit(f"{arguments.tag} is no tag such as v1.2.3")
    if (site / arguments.tag).exists():
        sys.exit(f"{site} has {arguments.tag} already, and links to it must keep their meaning")

    # Files of older releases stay at the top too: a page that is open may still ask for them.
    shutil.copytree(arguments.dist, site / arguments.tag, ignore=shutil.ignore_patterns(".*"))
    every = releases(site)
    shutil.copytree(every[-1], site, dirs_exist_ok=True)
    for release in every:
        write_index(release, "../", every)
    write_index(site, "", every)


if __name__ == "__main__":
    main()
