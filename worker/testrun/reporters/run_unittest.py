"""Runs unittest or Django's test command, and writes one line of JSON for each finished test.

Usage: run_unittest.py (-m MODULE | SCRIPT) ARGUMENT... SETTINGS
"""
import json
import os
import re
import runpy
import sys
import traceback
import unittest
from urllib.parse import parse_qs

start = os.getcwd()


def file_of(module):
    name = getattr(sys.modules.get(module), "__file__", None)
    return os.path.relpath(name, start) if name else module.replace(".", "/") + ".py"


def identify(test):
    """Returns a test's file and titles. What stands for a whole module or class has no titles."""
    kind = type(test)
    if kind.__module__ == "unittest.loader":
        return file_of(test._testMethodName), []
    if not isinstance(test, unittest.TestCase):
        fixture, owner = re.match(r"(\w*) ?\(?([^)]*)", test.id()).groups()
        return file_of(owner.rpartition(".")[0] if fixture.endswith("Class") else owner), []
    if kind.__module__ in ("doctest", "unittest.case"):
        return kind.__module__, [test.id()]
    return file_of(kind.__module__), [kind.__name__, test._testMethodName]


def prune(suite):
    def wanted(test):
        if isinstance(test, unittest.BaseTestSuite):
            prune(test)
            return True
        file, titles = identify(test)
        return not titles or os.path.basename(file) in chosen or titles[-1] in chosen

    suite._tests = [test for test in suite._tests if wanted(test)]


def observe(result):
    report = open(settings["report"][0], "w", buffering=1)
    failed_subtests = {}

    def write(test, status, message=""):
        file, titles = identify(test)
        if not titles and status == "failed":
            status = "broken"
        report.write(json.dumps({"file": file, "titles": titles, "status": status, "message": message}) + "\n")

    def fail(test, error):
        functions = {frame.name for frame in traceback.extract_tb(error[2])}
        never_started = "setUp" in functions and identify(test)[1]
        message = failed_subtests.pop(test, "") + result._exc_info_to_string(error, test)
        write(test, "errored" if never_started else "failed", message)

    def skip(test, _):
        if not hasattr(test, "test_case"):  # A subtest is not a test of its own.
            write(test, "skipped")

    def subtest(test, part, error):
        if error:
            failed_subtests[test] = failed_subtests.get(test, "") + f"{part}\n{result._exc_info_to_string(error, test)}"

    def stop(test):
        if test in failed_subtests:
            write(test, "failed", failed_subtests.pop(test))

    def listen(name, listener):
        method = getattr(result, name)
        setattr(result, name, lambda *args: (listener(*args), method(*args))[1])

    listen("addSuccess", lambda test: write(test, "passed"))
    listen("addFailure", fail)
    listen("addError", fail)
    listen("addSkip", skip)
    listen("addExpectedFailure", skip)
    listen("addUnexpectedSuccess", lambda test: write(test, "failed", "It was expected to fail, and passed."))
    listen("addSubTest", subtest)
    listen("stopTest", stop)
    return result


def run(runner, suite):
    unittest.TextTestRunner.run = plain_run  # The tests may run tests of their own.
    if chosen and isinstance(suite, unittest.BaseTestSuite):
        prune(suite)
    make_result = runner._makeResult
    runner._makeResult = lambda: observe(make_result())
    runner.failfast = False
    return plain_run(runner, suite)


if __name__ == "__main__":
    settings = parse_qs(bytes.fromhex(sys.argv.pop()).decode())
    chosen = set(settings.get("only", ()))
    plain_run, unittest.TextTestRunner.run = unittest.TextTestRunner.run, run
    if sys.argv[1] == "-m":
        sys.argv, sys.path[0] = sys.argv[2:], start
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    else:
        sys.argv = sys.argv[1:]
        sys.path[0] = os.path.dirname(os.path.abspath(sys.argv[0]))
        runpy.run_path(sys.argv[0], run_name="__main__")
