"""Prints Aider's repository map of a checkout for an issue: aider_map.py CHECKOUT ISSUE.

It calls Aider's RepoMap class alone. That spares Aider the start-up of its command, and leaves out
the parts that use the network: analytics, the update check and the model and price look-ups.
"""

import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

from aider.repomap import RepoMap


def ignore(*_args, **_kwargs):
    pass


def read_text(name):
    return Path(name).read_text(errors="replace")


root, issue = Path(sys.argv[1]), Path(sys.argv[2]).read_text()
tracked = subprocess.check_output(["git", "ls-files", "-z"], cwd=root, text=True).split("\0")[:-1]
repo_map = RepoMap(
    root=str(root),
    main_model=SimpleNamespace(token_count=lambda text: len(text) // 4),
    io=SimpleNamespace(read_text=read_text, tool_output=ignore, tool_warning=ignore, tool_error=ignore),
)
text = repo_map.get_repo_map([], [str(root / name) for name in tracked], mentioned_idents=set(re.split(r"\W+", issue)))
if not text:
    sys.exit("Aider made no map")
print(text)
