// The probe for Jest: one more reporter, added to the settings after Jest has read them.
"use strict";
const Module = require("module");
const { Journal, describe, isWanted, note } = require("./journal.cjs");

const RUNS_NO_TESTS = /^(-v|--(init|show-?config|clear-?cache))$/i;

class Reporter {
  onRunStart() {
    if (isWanted()) this.journal = new Journal("jest").start();
  }

  onTestResult(test, result) {
    if (!this.journal) return;
    const project = result.displayName ? [`[${result.displayName.name}]`] : [];
    for (const each of result.testResults) {
      const outcome = each.status === "failed" || (each.status === "passed" && !each.failing) ? each.status : "skipped";
      const titles = [...project, ...each.ancestorTitles, each.title];
      this.journal.test(test.path, titles, outcome, (each.failureMessages || []).join("\n"));
    }
    if (result.testExecError) {
      this.journal.test(test.path, project, "failed", result.failureMessage || describe(result.testExecError));
    }
  }

  onRunComplete() {
    if (this.journal) this.journal.end();
    this.journal = undefined;
  }

  getLastError() {}
}

function withReporter(configs) {
  const reporters = [...(configs.globalConfig.reporters || [["default", {}]]), [__filename, {}]];
  // A run that watches, as react-scripts does by default, would never end.
  const once = configs.globalConfig.watch ? { watch: false, onlyChanged: false } : { watchAll: false };
  return { ...configs, globalConfig: Object.freeze({ ...configs.globalConfig, ...once, reporters }) };
}

function attach(isJest) {
  if (process.argv.some((word) => RUNS_NO_TESTS.test(word))) return;
  if (isJest) note("jest");
  const load = Module._load;
  Module._load = function (request, ...rest) {
    const loaded = load.call(this, request, ...rest);
    if (request !== "jest-config" || !loaded.readConfigs) return loaded;
    const readConfigs = (...options) => {
      const configs = loaded.readConfigs(...options);
      return configs.then ? configs.then(withReporter) : withReporter(configs);
    };
    return Object.defineProperty({ ...loaded, readConfigs }, "__esModule", { value: true });
  };
}

module.exports = Object.assign(Reporter, { attach });
