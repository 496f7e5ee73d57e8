// The probe for Vitest: one more reporter, added to the settings as Vitest reads them.
"use strict";
const { Journal, describe, note } = require("./journal.cjs");

// Vitest looks for these in its final settings, which seldom have them all.
const OPTIONAL_SETTINGS = ["reporter", "changed", "related"];

class Reporter {
  onInit(vitest) {
    this.vitest = vitest;
    this.journal = new Journal("vitest").start();
  }

  // Vitest calls this from version 3 on, and `onFinished` up to version 3.
  onTestRunEnd(modules, errors) {
    this.onFinished(modules, errors);
  }

  onFinished(files, errors = []) {
    if (this.missing) return;
    this.missing = [];
    for (const file of this.vitest.state.getFiles()) {
      this.report(file, file.filepath, file.projectName ? [`[${file.projectName}]`] : []);
    }
    if (errors.length && !this.vitest.config.dangerouslyIgnoreUnhandledErrors) {
      this.journal.test("", ["(unhandled errors)"], "failed", errors.map(describe).join("\n"));
    }
    this.journal.end(this.missing);
  }

  report(task, file, titles) {
    const { state, errors = [] } = task.result || {};
    if (state === "fail" && (errors.length || !task.tasks)) {
      this.journal.test(file, titles, "failed", errors.map(describe).join("\n"));
    }
    if (task.tasks) {
      for (const inner of task.tasks) this.report(inner, file, [...titles, inner.name]);
    } else if (state === "pass") {
      this.journal.test(file, titles, task.fails ? "skipped" : "passed");
    } else if (state !== "fail") {
      if (/skip|todo/.test(`${state} ${task.mode}`)) this.journal.test(file, titles, "skipped");
      else this.missing.push(titles.join(" > "));
    }
  }
}

// `--reporter` would replace the project's reporters, and an ES module cannot be patched. So the settings are caught
// when Vitest asks them for something that they lack.
function onSettings(hear) {
  function get() {
    if (!["reporters", "root", "mode"].every((name) => Object.hasOwn(this, name))) return;
    for (const name of OPTIONAL_SETTINGS) delete Object.prototype[name];
    hear(this);
  }
  for (const name of OPTIONAL_SETTINGS) {
    function set(value) {
      Object.defineProperty(this, name, { value, writable: true, enumerable: true, configurable: true });
    }
    Object.defineProperty(Object.prototype, name, { get, set, configurable: true });
  }
}

// Vitest may yet replace the list, and gives an empty one its default.
function addReporter(settings) {
  settings.watch = false; // On a terminal, a bare `vitest` would never end.
  const ours = new Reporter();
  let { reporters } = settings;
  Object.defineProperty(settings, "reporters", {
    get() {
      if (Array.isArray(reporters) && reporters.length && !reporters.includes(ours)) reporters.push(ours);
      return reporters;
    },
    set: (value) => (reporters = value),
  });
}

function attach() {
  if (/^(-v|bench|init|--clearCache)$/.test(process.argv[2])) return;
  note("vitest");
  if (process.argv[2] !== "list") onSettings(addReporter);
}

module.exports = { attach };
