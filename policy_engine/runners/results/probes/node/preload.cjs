// Runs first in every Node process of a check, and attaches the probe for the runner that this process is.
"use strict";
const fs = require("fs");
const journal = require("./journal.cjs");

function mainScript() {
  try {
    return fs.realpathSync(process.argv[1]);
  } catch (error) {
    return process.argv[1] || ""; // there is none, or Yarn keeps it in an archive
  }
}

// The shim for `node` leaves PATH when it starts a package manager, and Yarn puts a `node` of its own in front.
// The scripts that they start still need it. See `shims.py`.
function keepShimsFirst(shims) {
  if (!fs.existsSync(`${shims}/node`)) return;
  const { prototype } = require("child_process").ChildProcess;
  const spawn = prototype.spawn;
  const withShims = (pair) =>
    pair.startsWith("PATH=") ? `PATH=${shims}:${pair.slice(5).replace(`${shims}:`, "")}` : pair;
  prototype.spawn = function (options) {
    return spawn.call(this, { ...options, envPairs: options.envPairs && options.envPairs.map(withShims) });
  };
}

function attach() {
  const testFileFolder = journal.takeTestFileFolder();
  if (testFileFolder) return require("./node-test.cjs").attachToFile(testFileFolder);
  if (!journal.isWanted()) return;
  if (process.execArgv.includes("--test")) return require("./node-test.cjs").attach();
  const main = mainScript();
  if (/\/mocha\/(bin\/_?mocha(\.js)?|lib\/cli\/cli(\.c?js)?)$/.test(main)) return require("./mocha.cjs").attach();
  if (/\/vitest\/vitest\.mjs$/.test(main)) return require("./vitest.cjs").attach();
  // Many programs, such as react-scripts, start Jest as a library.
  const isJest = /\/jest(-cli)?\/bin\/jest\.js$/.test(main);
  require("./jest.cjs").attach(isJest);
  if (!isJest) keepShimsFirst(`${process.env.POLICY_ENGINE_JOURNALS}/shims`);
}

const asksForNoTests = process.argv.slice(2).some((word) => /^(--version|--help|-h)$/.test(word));
if (require("worker_threads").isMainThread && !asksForNoTests) attach();
