// A Mocha reporter that writes one line of JSON for each finished test, and runs only the chosen files.
const fs = require('fs');

const unloaded = [];

// One file that does not load would end Mocha before any test has run, so each is loaded by itself.
const library = Object.keys(require.cache).find((name) => /\/mocha\/lib\/mocha\.c?js$/.test(name));
const mocha = library && require.cache[library].exports.prototype;
if (mocha && mocha.loadFilesAsync) {
  const load = mocha.loadFilesAsync;
  mocha.loadFilesAsync = async function (...args) {
    const files = this.files;
    for (const file of files) {
      this.files = [file];
      await load.apply(this, args).catch((error) => unloaded.push({ file, error }));
    }
    this.files = files;
  };
} else if (mocha) {
  const load = mocha.loadFiles;
  mocha.loadFiles = function (done) {
    const files = this.files;
    for (const file of files) {
      this.files = [file];
      try {
        load.call(this);
      } catch (error) {
        unloaded.push({ file, error });
      }
    }
    this.files = files;
    if (done) done();
  };
}

function neverBail(suite) {
  suite.bail(false);
  suite.suites.forEach(neverBail);
}

function titlesOf(test) {
  if (test.titlePath) return test.titlePath();
  return test.parent ? [...titlesOf(test.parent), test.title] : [];
}

function messageOf(error) {
  const stack = String((error && error.stack) || error);
  return error && error.message && !stack.includes(error.message) ? `${error.message}\n${stack}` : stack;
}

module.exports = function Reporter(runner, options) {
  const settings = new URLSearchParams(Buffer.from((options.reporterOptions || options.reporterOption).fixpoint, 'hex').toString());
  const report = fs.openSync(settings.get('report'), 'w');
  const write = (record) => fs.writeSync(report, JSON.stringify(record) + '\n');
  const chosen = settings.getAll('only');
  const wanted = (item) => chosen.length === 0 || chosen.includes(item.file);

  const root = runner.suite;
  root.suites = root.suites.filter(wanted);
  root.tests = root.tests.filter(wanted);
  neverBail(root);
  for (const { file, error } of unloaded) write({ file, message: messageOf(error) });

  runner.on('pass', (test) => write({ file: test.file, titles: titlesOf(test), passed: true }));
  runner.on('pending', (test) => write({ file: test.file, titles: titlesOf(test), skipped: true }));
  runner.on('fail', (test, error) => {
    const file = test.file || (test.parent && test.parent.file);
    // A hook that fails stands for the tests that it kept from running.
    if (test.type === 'hook') write({ file, message: `${test.title}\n${messageOf(error)}` });
    else write({ file, titles: titlesOf(test), message: messageOf(error) });
  });
};
