// The probe for Vitest: one more `--reporter` among the words that its process reads.
"use strict";
const { mkdirSync, writeFileSync } = require("fs");
const { Journal, describe, note } = require("./journal.cjs");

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

// Vite loads no file from outside the project, but it leaves those under a `node_modules` to Node.
function reporterModule(folder) {
  const path = `${folder}/node_modules/reporter-${process.pid}.mjs`;
  globalThis.policyEngineReporter = Reporter;
  mkdirSync(`${folder}/node_modules`, { recursive: true });
  writeFileSync(path, "export default globalThis.policyEngineReporter;\n");
  return path;
}

function attach() {
  const words = process.argv;
  if (/^(-v|bench|init|--clearCache)$/.test(words[2])) return;
  const folder = note("vitest");
  if (words[2] === "list") return;
  const usual = process.env.GITHUB_ACTIONS === "true" ? ["default", "github-actions"] : ["default"];
  const reporters = [...(words.some((word) => /^--reporter\b/.test(word)) ? [] : usual), reporterModule(folder)];
  const options = reporters.map((each) => `--reporter=${each}`);
  words.splice(words.includes("--") ? words.indexOf("--") : words.length, 0, ...options);
}

module.exports = { attach };
