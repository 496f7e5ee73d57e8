// The probe for `node --test`. One more `--test-reporter` could clash with the user's, so this overhears the stream
// that reporters read.
"use strict";
const { resolve } = require("path");
const { Readable } = require("stream");
const { Journal, describe, overhear } = require("./journal.cjs");

function onTestEvent(hear) {
  let first; // a later stream belongs to a run that a test started
  overhear(Readable.prototype, (stream, event, data) => {
    if (typeof event !== "string" || !event.startsWith("test:") || !data) return;
    first = first || stream;
    if (stream === first) hear(event, data);
  });
}

function attach() {
  const journal = new Journal("node").start();
  const titles = [];
  const printed = new Map();
  let isComplete = false;
  if (!process.execArgv.some((word) => /isolation=none$/.test(word))) journal.shareWithTestFiles();
  onTestEvent((event, data) => {
    if (event === "test:start") titles.splice(data.nesting, Infinity, data.name);
    if (event === "test:plan" && data.nesting === 0) isComplete = true;
    if (event === "test:stderr") printed.set(resolve(data.file), (printed.get(resolve(data.file)) || "") + data.message);
    if (event !== "test:pass" && event !== "test:fail") return;
    const { error, type } = data.details || {};
    const own = [...titles.slice(0, data.nesting), data.name];
    const file = data.file && data.file.startsWith("file:") ? require("url").fileURLToPath(data.file) : data.file;
    if (data.nesting === 0 && resolve(data.name) === file) {
      // Node passes any file that exits with 0, so `attachToFile` judges those.
      if (error) journal.test(file, [], "failed", printed.get(file) || describe(error));
    } else if (data.todo !== undefined || (data.skip !== undefined && !error)) {
      journal.test(file, own, "skipped");
    } else if (type !== "suite" || (error && error.failureType !== "subtestsFailed")) {
      journal.test(file, own, error ? "failed" : "passed", error && describe(error.cause || error));
    }
  });
  process.on("exit", () => isComplete && journal.end());
}

function attachToFile(folder) {
  const file = resolve(process.argv[1]);
  let waiting = 0;
  let ranToItsEnd = false;
  onTestEvent((event, data) => {
    if (event === "test:enqueue") waiting += 1;
    if (event === "test:pass" || event === "test:fail") waiting -= 1;
    if (event === "test:plan" && data.nesting === 0) waiting = -Infinity;
  });
  process.on("beforeExit", () => (ranToItsEnd = true));
  process.on("exit", (code) => {
    if (code) return;
    if (!ranToItsEnd && waiting > 0) {
      new Journal("node", folder).test(file, [], "failed", "the process ended before all its tests had finished");
    } else if (ranToItsEnd && !process.moduleLoadList.includes("NativeModule test")) {
      new Journal("node", folder).test(file, [], "passed"); // a plain script of assertions
    }
  });
}

module.exports = { attach, attachToFile };
