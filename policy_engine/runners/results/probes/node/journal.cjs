// Writes a run's events as they happen, so that a sudden exit loses none. `journals.py` reads them.
"use strict";
// Tests replace these, so they are taken now.
const { existsSync, openSync, writeSync } = require("fs");
const { format } = require("util");
const { now } = Date;
const { stringify } = JSON;

const VARIABLE = "POLICY_ENGINE_JOURNALS";
const FOR_TEST_FILES = "POLICY_ENGINE_TEST_FILE_JOURNALS";
let hasStarted = false;

class Journal {
  constructor(runner, folder = process.env[VARIABLE]) {
    this.folder = folder;
    this.file = openSync(`${folder}/${runner}-${now()}-${process.pid}.jsonl`, "a");
  }

  // Until the end the variable is unset, so that workers, and runners that tests start, write no journal.
  start() {
    hasStarted = true;
    delete process.env[VARIABLE];
    this.add({ event: "start" });
    return this;
  }

  shareWithTestFiles() {
    process.env[FOR_TEST_FILES] = this.folder;
  }

  // `titles` are those of the enclosing groups, then the test's own. With none, the entry is the file's.
  test(file, titles, outcome, message = "") {
    const name = titles[titles.length - 1] || "";
    this.add({ event: "test", file: file || "", title: titles.join(" > "), name, outcome, message });
  }

  end(missing = []) {
    this.add({ event: "end", missing });
    process.env[VARIABLE] = this.folder;
  }

  add(event) {
    writeSync(this.file, stringify(event) + "\n");
  }
}

const isWanted = () => existsSync(process.env[VARIABLE] || "");
const describe = (error) => String((error && (error.stack || error.message)) || error);

function takeTestFileFolder() {
  const folder = process.env[FOR_TEST_FILES];
  delete process.env[FOR_TEST_FILES];
  return folder;
}

// Says that the runner was asked for, and why it failed if it does so before any reporter hears of it.
function note(runner) {
  const journal = new Journal(runner);
  const printError = console.error;
  let cause = "";
  console.error = (...parts) => {
    if (!hasStarted) cause += format(...parts) + "\n";
    printError(...parts);
  };
  process.on("uncaughtExceptionMonitor", (error) => (cause += describe(error)));
  process.on("exit", (code) => {
    if (code && cause && !hasStarted) journal.test("", [`(${runner} did not start)`], "failed", cause);
  });
}

// Calls `hear(emitter, event, ...details)` before the listeners of each event, on every emitter of a kind.
function overhear(prototype, hear) {
  const emit = prototype.emit;
  prototype.emit = function (...event) {
    hear(this, ...event);
    return emit.apply(this, event);
  };
}

module.exports = { Journal, describe, isWanted, note, overhear, takeTestFileFolder };
