"""Times `fixpoint locate` beside Aider's repository map. Run it with a Python that has aider-chat."""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

ISSUE = """QuerySet.aggregate() crashes with a default after annotate()

Book.objects.annotate(idx=F("id")).aggregate(Sum("id", default=0)) raises an OperationalError.
"""

runs = defaultdict(list)


def measure(name, *command, env=None):
    """Records wall seconds, CPU seconds with children, the largest process's megabytes and the load."""
    with tempfile.TemporaryFile() as errors:
        start = time.monotonic()
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors, env=env)
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.monotonic() - start
        if status:
            errors.seek(0)
            sys.exit(f"{name} failed: {errors.read().decode()[-2000:]}")
    runs[name].append((wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, os.getloadavg()[0]))


def git(folder, *args):
    identity = ["-c", "user.name=Bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"]
    subprocess.run(["git", *identity, *args], cwd=folder, check=True, stdout=subprocess.DEVNULL)


class Bench:
    def __init__(self, options, work):
        self.options, self.work = options, work
        self.checkout, self.issue, self.data = work / "checkout", work / "issue.md", work / "data"
        self.issue.write_text(ISSUE)
        git(work, "clone", "--quiet", "--shared", "--no-checkout", options.repository.resolve(), self.checkout)
        git(self.checkout, "checkout", "--quiet", "--detach", options.commit)

    def fixpoint(self, name, folder, *args, issue=None):
        env = {**os.environ, "FIXPOINT_DATA_DIR": str(self.data)}
        measure(name, self.options.fixpoint, "locate", folder, "--issue", issue or self.issue, *args, env=env)

    def aider(self, name):
        measure(name, sys.executable, Path(__file__).with_name("aider_map.py"), self.checkout, self.issue)

    def forget(self):
        for cache in [self.data, *self.checkout.glob(".aider.tags.cache.*")]:
            shutil.rmtree(cache, ignore_errors=True)

    def side_by_side(self):
        self.forget()
        self.aider("Aider, cold")
        self.fixpoint("Fixpoint, cold", self.checkout)
        with (self.checkout / self.options.change).open("a") as file:
            file.write(f"\nCHANGED = {time.time_ns()}\n")
        git(self.checkout, "commit", "--quiet", "--all", "--message", "Change one file")
        self.aider("Aider, one file changed")
        self.fixpoint("Fixpoint, one file changed", self.checkout)
        self.fixpoint("Fixpoint, 100 commits earlier", self.checkout, "--rev", "HEAD~100")

    def scale(self, copies):
        """Indexes copies of the Python files, each altered so that no two share a blob."""
        folder = self.work / f"copies-{copies}"
        for copy in range(copies):
            for source in self.checkout.rglob("*.py"):
                target = folder / f"copy{copy}" / source.relative_to(self.checkout)
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(source.read_bytes() + f"# {copy}\n".encode())
        git(folder, "init", "--quiet")
        git(folder, "add", "--all")
        git(folder, "commit", "--quiet", "--message", "Copy")
        git(folder, "repack", "--quiet", "-a", "-d", "--window=0")
        self.forget()
        self.fixpoint(f"Fixpoint, cold, {copies} x the Python files", folder)

    def log(self, megabytes):
        """Uses a repository of no files, so that the log is all there is to measure."""
        git(self.work, "init", "--quiet", "small")
        git(self.work / "small", "commit", "--quiet", "--allow-empty", "--message", "Start")
        lines = b"".join(
            b"2025-03-01T10:00:00.0000000Z tests/test_%d.py::test_case \x1b[32mPASSED\x1b[0m\r\n" % i
            if i % 10 == 0
            else b"2025-03-01T10:00:00.0000000Z building step %d of the application\r\n" % i
            for i in range(10000)
        )
        with (self.work / "ci.log").open("wb") as log:
            while log.tell() < megabytes << 20:
                log.write(lines)
            log.write(b"KeyError: 'total'\r\n")
        self.fixpoint(f"Fixpoint, a log of {megabytes} MB", self.work / "small", issue=self.work / "ci.log")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path, help="a clone of django")
    parser.add_argument("commit")
    parser.add_argument("--fixpoint", required=True, help="the built cmd/fixpoint")
    parser.add_argument("--change", default="django/db/models/query.py", help="the file to change")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        bench = Bench(options, Path(work))
        for _ in range(options.rounds):
            bench.side_by_side()
        for size in (1, 10):
            bench.scale(size)
            bench.log(20 * size)
    print("| Run | Wall s | CPU s | Peak MB | Load |\n|---|--:|--:|--:|--:|")
    for name, samples in runs.items():
        wall, cpu, memory, load = map(statistics.median, zip(*samples, strict=True))
        print(f"| {name} | {wall:.2f} | {cpu:.2f} | {memory:.0f} | {load:.1f} |")


if __name__ == "__main__":
    main()
