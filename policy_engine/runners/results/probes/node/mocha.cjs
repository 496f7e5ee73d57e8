// The probe for Mocha, which takes only one reporter. So this overhears the events of its `Runner`.
"use strict";
const { EventEmitter } = require("events");
const { Journal, describe, isWanted, note, overhear } = require("./journal.cjs");

const OUTCOMES = new Map([["pass", "passed"], ["fail", "failed"], ["pending", "skipped"]]);

function attach() {
  if (process.argv.some((word) => /^(-V|init|--list-(reporters|interfaces))$/.test(word))) return;
  note("mocha");
  let runner, journal, total, finished;
  overhear(EventEmitter.prototype, (emitter, event, test, error) => {
    if (event === "start" && emitter.suite && emitter.runSuite && isWanted()) {
      runner = emitter;
      total = runner.grepTotal(runner.suite); // `runner.total` was counted before `.only` took effect
      finished = 0;
      journal = new Journal("mocha").start();
    }
    if (emitter !== runner) return;
    // A dry run says that every test passed.
    if (OUTCOMES.has(event) && !(runner._opts && runner._opts.dryRun)) {
      finished += 1;
      const titles = test.titlePath ? test.titlePath() : [test.title];
      journal.test(test.file, titles, OUTCOMES.get(event), error ? describe(error) : "");
    } else if (event === "end") {
      journal.end(finished < total ? [`${finished} of ${total} finished`] : []);
    }
  });
  // Some projects exit in their last `after` hook.
  process.on("exit", (code) => !code && total && finished >= total && journal.end());
}

module.exports = { attach };
